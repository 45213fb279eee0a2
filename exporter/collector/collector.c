#include "exporter/collector/collector.h"

#include "base/array.h"
#include "base/closer.h"
#include "base/file.h"
#include "base/log.h"
#include "base/socket.h"
#include "exporter/collector/application.h"
#include "exporter/collector/loss.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define MAX_APPLICATIONS 256
#define MAX_APPLICATIONS_PER_USER 128
#define MAX_RINGS 512 /* each takes a megabyte of address space */
#define MAX_RINGS_PER_USER 256
#define TICK_NS (50 * NS_PER_MS)
#define SLOTS_PER_TICK 10000 /* for one application */
#define ALL_SLOTS_PER_TICK 20000
#define NEWCOMER_SLOTS 256
#define MAX_DEBT_SLOTS (4 * APPLICATION_BURST_SLOTS)
#define ACCEPTS_PER_TICK 64
#define CLOCK_SLACK_NS NS_PER_S

struct collector {
	struct event_source source; /* its descriptor is an epoll set */
	int listener;
	int timer;
	bool ticking;
	bool tracing;
	bool listener_readable;
	int accepts_left;
	uint64_t started_ns;
	uint64_t refused;
	int64_t debt; /* what those who left had spent; connecting anew earns no new burst */
	struct application *applications[MAX_APPLICATIONS];
	size_t count;
	char path[];
};

/* One report at a time, so that a socket whose allowance is spent cannot keep us awake. */
static int watch_once(struct collector *collector, int operation, int fd, void *readable)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLONESHOT, .data.ptr = readable };

	return epoll_ctl(collector->source.fd, operation, fd, &event) ? -errno : 0;
}

static bool has_room_for(const struct collector *collector, uid_t user)
{
	size_t of_user = 0;

	for (size_t i = 0; i < collector->count; i++)
		of_user += collector->applications[i]->peer.uid == user;
	return collector->count < MAX_APPLICATIONS && of_user < MAX_APPLICATIONS_PER_USER;
}

static size_t ring_limit_for(const struct collector *collector, const struct application *asking)
{
	size_t of_all = 0;
	size_t of_user = 0;

	for (size_t i = 0; i < collector->count; i++) {
		const struct application *other = collector->applications[i];

		of_all += other->ring_count;
		of_user += other->peer.uid == asking->peer.uid ? other->ring_count : 0;
	}
	return MIN(asking->ring_count + MIN(MAX_RINGS - of_all, MAX_RINGS_PER_USER - of_user),
		   APPLICATION_MAX_RINGS);
}

static void admit(struct collector *collector, int fd)
{
	struct application *application = calloc(1, sizeof(*application));
	socklen_t bytes = sizeof(application->peer);

	if (!application || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &application->peer, &bytes) ||
	    !has_room_for(collector, application->peer.uid) ||
	    watch_once(collector, EPOLL_CTL_ADD, fd, &application->readable)) {
		collector->refused++;
		free(application);
		closer_close(fd);
		return;
	}
	application->fd = fd;
	application->readable = true;
	application->allowance = MAX(APPLICATION_BURST_SLOTS - collector->debt, NEWCOMER_SLOTS);
	collector->applications[collector->count++] = application;
}

static void accept_applications(struct collector *collector)
{
	for (; collector->listener_readable && collector->accepts_left; collector->accepts_left--) {
		int fd = accept4(collector->listener, nullptr, nullptr,
				 SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (fd >= 0) {
			admit(collector, fd);
		} else if (errno == EAGAIN) {
			collector->listener_readable = false;
			watch_once(collector, EPOLL_CTL_MOD, collector->listener,
				   &collector->listener_readable);
			return;
		}
	}
}

/* Those that ask for much share one budget, so that many cannot do what one may not. */
static void refill(struct collector *collector)
{
	int64_t hungry = 0;

	for (size_t i = 0; i < collector->count; i++)
		hungry += collector->applications[i]->allowance < APPLICATION_BURST_SLOTS / 2;

	int64_t share = MIN(SLOTS_PER_TICK, ALL_SLOTS_PER_TICK / MAX(hungry, 1));
	for (size_t i = 0; i < collector->count; i++) {
		int64_t *allowance = &collector->applications[i]->allowance;

		*allowance = MIN(*allowance + share, APPLICATION_BURST_SLOTS);
	}
	collector->debt = MAX(collector->debt - ALL_SLOTS_PER_TICK, 0);
	collector->accepts_left = ACCEPTS_PER_TICK;
}

static void take_readiness(struct collector *collector)
{
	struct epoll_event events[MAX_APPLICATIONS + 2];
	int count = epoll_wait(collector->source.fd, events, ARRAY_SIZE(events), 0);
	uint64_t ticks = 0;

	for (int i = 0; i < count; i++) {
		if (events[i].data.ptr)
			*(bool *)events[i].data.ptr = true;
		else if (read(collector->timer, &ticks, sizeof(ticks)) < 0)
			ticks = 0;
	}
	for (ticks = MIN(ticks, NS_PER_S / TICK_NS); ticks; ticks--)
		refill(collector);
}

static bool has_timed_work(const struct collector *collector)
{
	bool work = collector->debt || collector->accepts_left < ACCEPTS_PER_TICK;

	for (size_t i = 0; i < collector->count; i++) {
		const struct application *application = collector->applications[i];

		work |= (collector->tracing && application->ring_count) || !application->told ||
			application->allowance < APPLICATION_BURST_SLOTS;
	}
	return work;
}

static void update_timer(struct collector *collector)
{
	bool ticking = has_timed_work(collector);
	struct timespec period = timespec_from_ns(ticking ? TICK_NS : 0);

	if (ticking != collector->ticking)
		timerfd_settime(collector->timer, 0, &(struct itimerspec){ period, period },
				nullptr);
	collector->ticking = ticking;
}

static void serve(struct collector *collector, size_t position, const struct reading *reading)
{
	struct application *application = collector->applications[position];
	bool was_readable = application->readable;

	if (!application->told)
		application_tell(application, collector->tracing);
	if (was_readable)
		application->ring_limit = ring_limit_for(collector, application);
	application_drain(application, *reading);
	if (application->gone) {
		epoll_ctl(collector->source.fd, EPOLL_CTL_DEL, application->fd, nullptr);
		collector->debt =
			MIN(collector->debt + APPLICATION_BURST_SLOTS - application->allowance,
			    MAX_DEBT_SLOTS);
		application_close(application);
		collector->applications[position] = collector->applications[--collector->count];
	} else if (was_readable && !application->readable) {
		watch_once(collector, EPOLL_CTL_MOD, application->fd, &application->readable);
	}
}

static void drain(struct event_source *source, event_handler *handle, void *context, bool last)
{
	struct collector *collector = CONTAINER_OF(source, struct collector, source);
	struct reading reading = {
		.handle = collector->tracing || last ? handle : nullptr,
		.context = context,
		.earliest_ns = collector->started_ns - MIN(collector->started_ns, CLOCK_SLACK_NS),
		.latest_ns = boottime_ns() + CLOCK_SLACK_NS,
	};

	take_readiness(collector);
	if (last) {
		refill(collector);
		collector->accepts_left = MAX_APPLICATIONS;
	} else if (closer_is_busy()) {
		collector->accepts_left = 0;
	}
	accept_applications(collector);
	for (size_t i = collector->count; i-- > 0;)
		serve(collector, i, &reading);
	if (reading.handle)
		event_report_loss(reading.handle, context, 0, "", "too-many-applications",
				  collector->refused);
	collector->refused = 0;
	update_timer(collector);
}

static void close_collector(struct event_source *source)
{
	struct collector *collector = CONTAINER_OF(source, struct collector, source);

	while (collector->count)
		application_close(collector->applications[--collector->count]);
	if (collector->listener >= 0 && collector->path[0] != '@')
		unlink(collector->path);
	if (collector->listener >= 0)
		closer_close_now(collector->listener);
	file_close(&collector->timer);
	file_close(&source->fd);
	free(collector);
}

static int open_descriptors(struct collector *collector, mode_t mode)
{
	collector->source.fd = epoll_create1(EPOLL_CLOEXEC);
	collector->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (collector->source.fd < 0 || collector->timer < 0 ||
	    socket_watch(collector->source.fd, collector->timer, nullptr) < 0)
		return -errno;
	collector->listener = socket_listen(collector->path, mode);
	if (collector->listener < 0)
		return collector->listener;
	return watch_once(collector, EPOLL_CTL_ADD, collector->listener,
			  &collector->listener_readable);
}

int collector_open(const char *path, mode_t mode, struct event_source **source)
{
	size_t path_bytes = strlen(path) + 1;
	struct collector *collector = malloc(sizeof(*collector) + path_bytes);

	if (!collector) {
		log_error("%s: %s", path, strerror(ENOMEM));
		return -ENOMEM;
	}
	*collector = (struct collector){ .source = { .drain = drain, .close = close_collector },
					 .listener = -1,
					 .tracing = true,
					 .accepts_left = ACCEPTS_PER_TICK,
					 .started_ns = boottime_ns() };
	memcpy(collector->path, path, path_bytes);

	int error = open_descriptors(collector, mode);
	if (error) {
		log_error("%s: cannot listen for applications' events: %s", path,
			  error == -EADDRINUSE ? "another collector or a file is there; choose "
						 "another path"
					       : strerror(-error));
		close_collector(&collector->source);
		return error;
	}
	*source = &collector->source;
	return 0;
}

void collector_set_tracing(struct event_source *source, bool tracing)
{
	struct collector *collector = CONTAINER_OF(source, struct collector, source);

	if (tracing == collector->tracing)
		return;
	if (tracing) {
		/* What the rings still hold is from before this session. */
		drain(source, nullptr, nullptr, false);
		collector->started_ns = boottime_ns();
	}
	collector->tracing = tracing;
	for (size_t i = 0; i < collector->count; i++)
		application_tell(collector->applications[i], tracing);
	update_timer(collector);
}
