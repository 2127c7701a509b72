// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Errors, arguments, arrays and time. */
#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "text.h"
#include "util.h"

#define LOCK_PATH "/run/tcroce-%s.lock"

void complain(const char *fmt, ...)
{
	int saved = errno;
	va_list ap;

	fflush(stdout);
	fputs("tcroce: ", stderr);
	errno = saved;		/* for %m */
	va_start(ap, fmt);
	vfprintf(stderr, fmt, ap);
	va_end(ap);
	fputc('\n', stderr);
}

/* Decimal, or hexadecimal after 0x. A leading zero does not mean octal. */
int parse_number(const char *what, const char *arg, __u64 min, __u64 max, __u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(arg, &end, strncasecmp(arg, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*arg) || *end || errno || *value < min || *value > max)
		return fail(EUSAGE, "%s must be a number from %llu to %llu, not %s.",
			    what, min, max, quoted(arg));
	return 0;
}

int parse_qpn(const char *arg, __u32 *qpn)
{
	__u64 value;
	int err = parse_number("the QP", arg, 1, MAX_QPN, &value);

	*qpn = value;
	return err;
}

int parse_time(const char *arg, __u64 most_us, __u64 *us)
{
	static const struct {
		const char *name;
		double us;
	} units[] = { { "us", 1 }, { "ms", 1e3 }, { "s", 1e6 }, { "m", 60e6 }, { "min", 60e6 }, { "h", 3600e6 } };
	char *name;
	double number = strtod(arg, &name), time = 0;

	for_each(unit, units, ARRAY_SIZE(units))
		if (!strcasecmp(name + strspn(name, " "), unit->name))
			time = number * unit->us;
	if (!(time >= 1 && time <= most_us))
		return fail(EUSAGE, "the time must be from 1us to %llus and have its unit, as 5ms has; not %s.",
			    most_us / 1000000, quoted(arg));
	*us = time + 0.5;
	return 0;
}

int parse_probability(const char *arg, __u32 *ppm)
{
	char *end;
	double share = strtod(arg, &end);

	if (!strcmp(end, "%"))
		share /= 100;
	else if (*end)
		share = 0;
	if (!(share * 1e6 >= 0.5 && share <= 1))
		return fail(EUSAGE,
			    "the probability must be from 0.000001 to 1, or a percentage, not %s.",
			    quoted(arg));
	*ppm = share * 1e6 + 0.5;
	return 0;
}

/* Returns the index of @arg in @words. */
int parse_word(const char *what, const char *arg, const char *const *words, size_t count)
{
	char choices[128] = "";

	for (size_t i = 0; i < count; i++) {
		size_t used = strlen(choices);

		if (!strcasecmp(arg, words[i]))
			return i;
		snprintf(choices + used, sizeof(choices) - used, "%s%s",
			 !i ? "" : i + 1 < count ? ", " : " or ", words[i]);
	}
	return fail(EUSAGE, "%s must be %s, not %s.", what, choices, quoted(arg));
}

/* Cuts @words, which end in NULL, at each of the @separators too. The result ends so as well. */
char **split_words(char **words, const char *separators)
{
	char **all = NULL, *word;
	size_t count = 0;

	for (; *words; words++)
		for (char *rest = *words; (word = strsep(&rest, separators));)
			if (*word)
				*append(all, count) = word;
	*append(all, count) = NULL;
	return all;
}

void *resize(void *array, size_t count, size_t size)
{
	array = reallocarray(array, count ?: 1, size);
	if (!array) {
		complain("out of memory.");
		exit(ENOMEM);
	}
	return array;
}

/* Makes room for one more element, and zeroes it. The room doubles at each power of two. */
void *grow(void *array, size_t count, size_t size)
{
	if (!(count & (count - 1)))
		array = resize(array, count * 2, size);
	memset((char *)array + count * size, 0, size);
	return array;
}

int read_line(const char *path, char *line, size_t size)
{
	FILE *file = fopen(path, "re");

	if (!file)
		return -errno;
	if (!fgets(line, size, file))
		*line = 0;
	fclose(file);
	line[strcspn(line, "\n")] = 0;
	return 0;
}

/* Returns a descriptor; closing it drops the lock. Reports all but -EWOULDBLOCK. */
int take_lock(const char *name, bool wait)
{
	char path[64];
	int fd, err;

	snprintf(path, sizeof(path), LOCK_PATH, name);
	fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (fd < 0)
		return fail(errno, "cannot create %s: %m.\nMount a writable /run.", path);
	if (!flock(fd, LOCK_EX | (wait ? 0 : LOCK_NB)))
		return fd;
	err = errno == EWOULDBLOCK ? -EWOULDBLOCK : fail(errno, "cannot lock %s: %m.", path);
	close(fd);
	return err;
}

void remove_lock(const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), LOCK_PATH, name);
	unlink(path);
}

__u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* A caught signal ends the sleep early. */
void sleep_ns(__u64 ns)
{
	struct timespec time = { .tv_sec = ns / NSEC_PER_SEC, .tv_nsec = ns % NSEC_PER_SEC };

	nanosleep(&time, NULL);
}

static sig_atomic_t caught;

static void note_signal(int signal)
{
	__atomic_store_n(&caught, 1, __ATOMIC_RELAXED);
}

/* For commands that run until they are stopped, and must tidy up then. */
void catch_interrupts(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM };
	struct sigaction action = { .sa_handler = note_signal };

	for_each(signal, signals, ARRAY_SIZE(signals))
		sigaction(*signal, &action, NULL);
}

bool interrupted(void)
{
	return __atomic_load_n(&caught, __ATOMIC_RELAXED);
}
