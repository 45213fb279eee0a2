#include "base/service.h"

#include "base/clock.h"
#include "base/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define SYSTEMD_FIRST_FD 3

/* Kept open, because a sandbox may forbid opening it again. */
static int notify_fd = -1;

static long long environment_number(const char *name)
{
	const char *text = getenv(name);

	return text ? strtoll(text, nullptr, 10) : -1;
}

int service_inherit_socket(const char *android_name)
{
	char variable[64];

	snprintf(variable, sizeof(variable), "ANDROID_SOCKET_%s", android_name);
	int fd = (int)environment_number(variable);
	if (environment_number("LISTEN_PID") == getpid() && environment_number("LISTEN_FDS") > 0)
		fd = SYSTEMD_FIRST_FD;
	if (fd < 0)
		return -ENOENT;
	/* Older releases of Android's init bind the socket but do not listen. */
	if (listen(fd, SOMAXCONN) || fcntl(fd, F_SETFL, O_NONBLOCK) ||
	    fcntl(fd, F_SETFD, FD_CLOEXEC))
		return -errno;
	return fd;
}

static void notify(const char *state)
{
	if (notify_fd >= 0)
		socket_send(notify_fd, state, strlen(state), nullptr);
}

void service_connect_manager(void)
{
	const char *path = getenv("NOTIFY_SOCKET");

	if (path && notify_fd < 0)
		notify_fd = socket_connect(path, SOCK_DGRAM | SOCK_NONBLOCK);
}

void service_notify_ready(void)
{
	service_connect_manager();
	notify("READY=1");
}

int service_open_watchdog(void)
{
	long long timeout_us = environment_number("WATCHDOG_USEC");

	if (timeout_us <= 0)
		return -ENOENT;

	struct timespec interval = timespec_from_ns((uint64_t)timeout_us * NS_PER_US / 2);
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (fd < 0)
		return -errno;
	timerfd_settime(fd, 0, &(struct itimerspec){ interval, interval }, nullptr);
	return fd;
}

void service_feed_watchdog(int timer_fd)
{
	uint64_t expirations;

	if (read(timer_fd, &expirations, sizeof(expirations)) > 0)
		notify("WATCHDOG=1");
}

sigset_t service_stop_signals(void)
{
	struct sigaction on_hang_up;
	sigset_t stops;

	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	/* Once blocked, it would arrive even under nohup. */
	if (sigaction(SIGHUP, nullptr, &on_hang_up) == 0 && on_hang_up.sa_handler != SIG_IGN)
		sigaddset(&stops, SIGHUP);
	return stops;
}

int service_open_signals(void)
{
	sigset_t stops = service_stop_signals();

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigprocmask(SIG_BLOCK, &stops, nullptr);

	int fd = signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

int service_drop_capabilities(uint64_t keep)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	if (syscall(SYS_capget, &header, sets))
		return -errno;
	for (unsigned i = 0; i < _LINUX_CAPABILITY_U32S_3; i++) {
		sets[i].permitted &= (uint32_t)(keep >> 32 * i);
		sets[i].effective = sets[i].permitted;
		sets[i].inheritable = 0;
	}
	/* Without this, root would get them all back at the next exec. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_capset, &header, sets))
		return -errno;
	return 0;
}
