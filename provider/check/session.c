// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A process's time under "tcroce check": its plan, its lock, the thread that watches it, its end. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "private.h"

#define TICK_NS		250000000

bool checking;
struct check_plan plan;
pthread_rwlock_t calls_lock = PTHREAD_RWLOCK_INITIALIZER;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int lock_depth, cancel_state;

static pthread_t watcher;
static pid_t watched;		/* the process that has the thread */
static pthread_mutex_t tick_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ending = PTHREAD_COND_INITIALIZER;
static bool ended;

/* Its holder may take it again, and cannot be cancelled. */
void check_lock(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&lock);
	if (!lock_depth++)
		cancel_state = state;
}

void check_unlock(void)
{
	int state = --lock_depth ? PTHREAD_CANCEL_DISABLE : cancel_state;

	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(state, NULL);
}

/* With its records incomplete, the checker would blame the program for what it has not done. */
void *allocated(void *memory)
{
	if (memory)
		return memory;
	fputs("tcroce: the checks of strict mode ran out of memory.\n", stderr);
	abort();
}

/* The result depends only on the seed and the arguments, so threads cannot disturb each other's. */
uint32_t dice(uint64_t stream, uint64_t throw, uint32_t sides)
{
	uint64_t inputs[] = { stream, throw };

	return XXH3_64bits_withSeed(inputs, sizeof(inputs), plan.seed) % sides;
}

/* A process that only sleeps, or only serves its peers, makes no call at which we could look. */
static void *watch(void *unused)
{
	struct timespec next;

	pthread_mutex_lock(&tick_lock);
	while (!ended) {
		clock_gettime(CLOCK_MONOTONIC, &next);
		next.tv_sec += (next.tv_nsec + TICK_NS) / 1000000000;
		next.tv_nsec = (next.tv_nsec + TICK_NS) % 1000000000;
		if (!pthread_cond_clockwait(&ending, &tick_lock, CLOCK_MONOTONIC, &next) ||
		    pthread_rwlock_trywrlock(&calls_lock))
			continue;
		explain_hear_any();
		check_lock();
		queues_tick();
		report_repeats();
		check_unlock();
		pthread_rwlock_unlock(&calls_lock);
	}
	pthread_mutex_unlock(&tick_lock);
	return NULL;
}

bool session_is_watcher(void)
{
	return watched && pthread_equal(pthread_self(), watcher);
}

/* For each device that is opened. A child gets a thread once it opens one itself. */
void session_join(void)
{
	sigset_t all, before;

	if (!checking)
		return;
	check_lock();
	report_tell(&(struct check_message){ .kind = MESSAGE_OPENED }, PLACES());
	if (watched != getpid()) {
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		watched = pthread_create(&watcher, NULL, watch, NULL) ? 0 : getpid();
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	}
	check_unlock();
}

/* The locks may belong to threads that did not come along, and the objects are the parent's. */
static void after_fork_in_child(void)
{
	struct object *object;

	lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	pthread_mutex_lock(&lock);
	LIST_FOREACH(object, &objects, link)
		object->inherited = true;
	check_unlock();
	calls_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
	tick_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	ending = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

static void tell_crash(int signal)
{
	struct stack stack;

	stack_capture(&stack);
	stack_before_signal(&stack, __builtin_return_address(0));
	report_tell(&(struct check_message){ .kind = MESSAGE_SIGNAL, .count = signal },
		    PLACES([ROLE_SEEN] = &stack));
	raise(signal);
}

/* A handler of the program's own, or of a sanitizer, stays. */
static void catch_crashes(void)
{
	static const int signals[] = { SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV };
	struct sigaction action = { .sa_handler = tell_crash, .sa_flags = SA_RESETHAND }, old;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
}

static void read_plan(void)
{
	const char *path = secure_getenv(CHECK_VARIABLE);
	int directory, file;

	pthread_atfork(check_lock, check_unlock, after_fork_in_child);
	if (!path || !*path)
		return;
	directory = open(path, O_PATH | O_CLOEXEC);
	file = openat(directory, "plan", O_RDONLY | O_CLOEXEC);
	checking = read(file, &plan, sizeof(plan)) == sizeof(plan) && plan.version == CHECK_VERSION &&
		   plan.failure_count <= CHECK_MAX_FAILURES && report_connect(directory);
	close(file);
	close(directory);
	if (!checking) {
		plan = (struct check_plan){};
		fputs("tcroce: this process is not checked, because it cannot reach \"tcroce check\".\n"
		      "Let it see the directory in " CHECK_VARIABLE ", and give it the provider of the same version.\n",
		      stderr);
	} else if (plan.tells_crashes) {
		catch_crashes();
	}
}

int check_opening(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_plan);
	return fail_call(VERB_open_device);
}

static void __attribute__((destructor)) end_session(void)
{
	if (watched != getpid())
		return;
	pthread_mutex_lock(&tick_lock);
	ended = true;
	pthread_cond_signal(&ending);
	pthread_mutex_unlock(&tick_lock);
	pthread_join(watcher, NULL);

	explain_hear_any();
	check_lock();
	objects_left(NULL);
	report_repeats();
	check_unlock();
}
