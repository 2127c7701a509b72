// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One run of the command: give its processes the plan, hear them, and wait for its end. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define LAST_WORDS_NS	(500 * NSEC_PER_MSEC)	/* for hung processes to say where they are */

/*
 * The command may change its user, so anyone who knows the inner directory's name can use it. The
 * outer one cannot be listed, which keeps that name secret.
 */
struct meeting {
	char outer[PATH_MAX], inner[PATH_MAX + 32];
	int directory, socket;
};

static int meeting_open(struct meeting *meeting, const struct check_plan *plan)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *base = getenv("TMPDIR");
	mode_t mask = umask(0);
	__u64 secret;
	int file = -1;
	bool ready;

	base = base && *base == '/' ? base : "/tmp";
	snprintf(meeting->outer, sizeof(meeting->outer), "%s/tcroce-check.XXXXXX", base);
	ready = mkdtemp(meeting->outer) && !chmod(meeting->outer, 0711) &&
		getrandom(&secret, sizeof(secret), 0) > 0 &&
		sprintf(meeting->inner, "%s/%llx", meeting->outer, secret) && !mkdir(meeting->inner, 0711);
	if (ready) {
		meeting->directory = open(meeting->inner, O_PATH | O_CLOEXEC);
		meeting->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
		file = openat(meeting->directory, "plan", O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
		sprintf(address.sun_path, "/proc/self/fd/%d/socket", meeting->directory);
		ready = write(file, plan, sizeof(*plan)) == sizeof(*plan) && !close(file) &&
			!bind(meeting->socket, (void *)&address, sizeof(address));
	}
	umask(mask);
	return ready ? 0 : fail(errno, "cannot make a directory for the run in %s: %m.\n"
				       "Set TMPDIR to a writable directory.", quoted(base));
}

static void meeting_close(struct meeting *meeting)
{
	unlinkat(meeting->directory, "plan", 0);
	unlinkat(meeting->directory, "socket", 0);
	rmdir(meeting->inner);
	rmdir(meeting->outer);
	close(meeting->directory);
	close(meeting->socket);
}

static void __attribute__((noreturn)) start(const struct run *run, const char *directory, const sigset_t *mask)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC), status;

	setenv(CHECK_VARIABLE, directory, 1);
	if (run->captive) {
		setsid();
		dup2(null, STDIN_FILENO);
		setrlimit(RLIMIT_CORE, &(struct rlimit){});
	}
	if (run->silent) {
		dup2(null, STDOUT_FILENO);
		dup2(null, STDERR_FILENO);
	}
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(run->command[0], run->command);
	status = errno == ENOENT ? 127 : 126;
	complain("cannot run %s: %m.", quoted(run->command[0]));
	fflush(stderr);
	_exit(status);
}

/* Returns false if there was no message. */
static bool hear(struct run *run, int socket)
{
	static union {
		struct heard heard;
		char room[sizeof(struct heard) + CHECK_MAX_MESSAGE];
	} in;
	struct check_message *message = &in.heard.message;
	struct iovec parts[] = { { message, sizeof(*message) }, { in.heard.frames, CHECK_MAX_MESSAGE } };
	ssize_t size = recvmsg(socket, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, MSG_DONTWAIT);

	if (size >= (ssize_t)sizeof(*message) && message->why.reason < REASONS) {
		in.heard.size = size - sizeof(*message);
		message->owner[sizeof(message->owner) - 1] = 0;
		run->hear(&in.heard, run->arg);
		fflush(stderr);
	}
	return size >= 0;
}

/* Returns true once the command itself has ended. Orphans of a captive one are our children too. */
static bool reap(struct run *run, pid_t command)
{
	bool ended = false;
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (pid != command)
			continue;
		run->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		run->status = run->signal ? 128 + run->signal : WEXITSTATUS(status);
		ended = true;
	}
	return ended;
}

/* Each generation becomes our children when its parents have died. */
static void kill_descendants(pid_t group)
{
	bool killed;

	kill(-group, SIGKILL);
	do {
		FILE *children = fopen("/proc/thread-self/children", "re");

		killed = false;
		for (int pid; children && fscanf(children, "%d", &pid) == 1;)
			killed |= !kill(pid, SIGKILL);
		if (children)
			fclose(children);
	} while (killed && wait(NULL) > 0);
}

/* A signal from the terminal has reached the command already, unless that is captive. */
static bool take_signal(struct run *run, pid_t command, int signals)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) < 0 || info.ssi_signo == SIGCHLD)
		return reap(run, command);
	run->interrupted = true;
	run->status = 128 + info.ssi_signo;
	if (!run->captive && info.ssi_code != SI_KERNEL)
		kill(command, info.ssi_signo);
	return run->captive;
}

static void attend(struct run *run, pid_t command, int socket, int signals)
{
	struct pollfd files[] = { { socket, POLLIN }, { signals, POLLIN } };
	__u64 deadline = run->limit_ns ? now_ns() + run->limit_ns : 0;

	for (;;) {
		__u64 now = now_ns();

		if (deadline && now >= deadline) {
			if (run->hung)
				return;
			run->hung = true;
			kill(-command, SIGABRT);
			deadline = now + LAST_WORDS_NS;
		}
		poll(files, ARRAY_SIZE(files), deadline ? (int)((deadline - now) / NSEC_PER_MSEC) + 1 : -1);
		if (files[0].revents)
			hear(run, socket);
		if (files[1].revents && take_signal(run, command, signals) && !run->hung)
			return;
	}
}

int run_command(struct run *run)
{
	static const int caught[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	struct meeting meeting = { .directory = -1, .socket = -1 };
	static sigset_t blocked, at_first;
	static int signals = -1;
	__u64 begun = now_ns();
	pid_t command;
	int err;

	/* They stay blocked between runs, so that none can end us with the directory in place. */
	if (signals < 0) {
		for_each(signal, caught, ARRAY_SIZE(caught))
			sigaddset(&blocked, *signal);
		signal(SIGCHLD, SIG_DFL);
		signals = signalfd(-1, &blocked, SFD_CLOEXEC);
		sigaddset(&blocked, SIGPIPE);
		sigprocmask(SIG_BLOCK, &blocked, &at_first);
	}
	prctl(PR_SET_CHILD_SUBREAPER, run->captive);
	fflush(stderr);

	err = meeting_open(&meeting, &run->plan);
	command = err || signals < 0 ? -1 : fork();
	if (!err && command < 0)
		err = fail(errno, "cannot start a process: %m.");
	if (!command)
		start(run, meeting.inner, &at_first);
	if (!err) {
		attend(run, command, meeting.socket, signals);
		if (run->captive)
			kill_descendants(command);
		shutdown(meeting.socket, SHUT_RD);
		while (hear(run, meeting.socket))
			;
	}
	meeting_close(&meeting);
	run->status = run->hung ? EXIT_TIMED_OUT : run->status;
	run->took_ns = now_ns() - begun;
	return err;
}
