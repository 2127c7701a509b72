/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Errors, arguments, arrays and time. */
#ifndef TCROCE_CMD_UTIL_H
#define TCROCE_CMD_UTIL_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define NSEC_PER_SEC	1000000000ULL
#define NSEC_PER_MSEC	1000000ULL
#define MAX_QPN		0xffffff

#define __printf(a, b)	__attribute__((format(printf, a, b)))

/* Returned for a command line that makes no sense; main() then prints the synopsis. */
#define EUSAGE		4096

/*
 * A function that "reports" its errors has called fail() when it returns a
 * negative errno, so its callers only pass the value on.
 */
__printf(1, 2) void complain(const char *fmt, ...);
#define fail(err, ...) ({ int err_ = (err); complain(__VA_ARGS__); -err_; })

int parse_number(const char *what, const char *arg, __u64 min, __u64 max, __u64 *value);
int parse_qpn(const char *arg, __u32 *qpn);
int parse_time(const char *arg, __u64 most_us, __u64 *us);
int parse_probability(const char *arg, __u32 *ppm);
int parse_word(const char *what, const char *arg, const char *const *words, size_t count);
char **split_words(char **words, const char *separators);

/* Arrays that grow. Both exit when memory runs out. */
void *resize(void *array, size_t count, size_t size);
void *grow(void *array, size_t count, size_t size);
#define append(array, count) \
	((array) = grow(array, count, sizeof(*(array))), &(array)[(count)++])
#define for_each(item, array, count) \
	for (typeof(*(array)) *item = (array); (size_t)(item - (array)) < (count); item++)

int read_line(const char *path, char *line, size_t size);
int take_lock(const char *name, bool wait);
void remove_lock(const char *name);

__u64 now_ns(void);
void sleep_ns(__u64 ns);
void catch_interrupts(void);
bool interrupted(void);

#endif /* TCROCE_CMD_UTIL_H */
