/* The producer's loop: finding traced and the sampler, and passing on traced's commands. */
#include "exporter/traced/traced.h"

#include "base/array.h"
#include "base/file.h"
#include "base/log.h"
#include "base/service.h"
#include "base/socket.h"
#include "exporter/collector/collector.h"
#include "exporter/traced/sources.h"
#include "exporter/traced/traces.h"
#include "exporter/traced/trust.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <sys/epoll.h>

#define NEVER UINT64_MAX
#define FIRST_RETRY_NS (50 * NS_PER_MS)
#define LONGEST_RETRY_NS (2 * NS_PER_S)
#define SEND_RETRY_NS (10 * NS_PER_MS)
#define FAREWELL_NS (3 * NS_PER_S) /* for running traces to get their last samples */
#define EVENTS_SOCKET_MODE 0666
#define MAX_READY 16

/* Attempts to reach a service that may be away. */
struct retry {
	uint64_t due_ns;
	uint64_t delay_ns;
	int logged_error;
};

struct producer {
	struct instance_host host;
	struct gpus_query query;
	int watchdog_fd;
	struct retry traced_retry;
	struct retry sampler_retry;
	uint64_t end_ns;
	bool ending;
	/* The epoll set gives a pointer to one of these, or to a tap's. */
	struct {
		bool signal, watchdog, port, query, collector;
	} ready;
};

/* Returns whether the error is news, which keeps a long wait to one line. */
static bool retry_later(struct retry *retry, int error)
{
	bool news = error != retry->logged_error;

	retry->delay_ns = MIN(MAX(2 * retry->delay_ns, FIRST_RETRY_NS), LONGEST_RETRY_NS);
	retry->due_ns = boottime_ns() + retry->delay_ns;
	retry->logged_error = error;
	return news;
}

static bool take_flag(bool *flag)
{
	bool was_set = *flag;

	*flag = false;
	return was_set;
}

static void connect_to_traced(struct producer *producer)
{
	const char *path = trust_traced_socket();
	int fd = trust_connect(path, producer->query.socket);

	if (fd >= 0) {
		port_open(&producer->host.port, fd);
		socket_watch(producer->host.epoll_fd, fd, &producer->ready.port);
		producer->traced_retry.due_ns = NEVER;
	} else if (!retry_later(&producer->traced_retry, fd == -ECONNREFUSED ? -ENOENT : fd)) {
		return;
	} else if (fd == -EPERM) {
		log_error("%s: its listener may not have the counters; run traced as a system "
			  "service, as root, as this user, or in the group of %s",
			  path, producer->query.socket);
	} else {
		log_info("waiting for traced at %s: %s", path, strerror(-fd));
	}
}

static void lose_traced(struct producer *producer, int error)
{
	traces_disconnect(&producer->host);
	if (retry_later(&producer->traced_retry, error))
		log_error("lost traced: %s; connecting again", strerror(-error));
}

static void miss_sampler(struct producer *producer, int error)
{
	bool news = retry_later(&producer->sampler_retry, error == -ECONNREFUSED ? -ENOENT : error);

	if (news && error == -ENODEV)
		log_info("waiting for the sampler to find a GPU");
	else if (news)
		log_info("waiting for the sampler at %s: %s", producer->query.socket,
			 strerror(-error));
}

static void ask_for_gpus(struct producer *producer)
{
	int error = gpus_query_start(&producer->query);

	producer->host.gpus_are_fresh = error;
	producer->sampler_retry.due_ns = NEVER;
	if (error)
		miss_sampler(producer, error);
}

/* If the sampler is away the GPUs last known stay on offer, and a trace of them shows a gap. */
static void take_gpus(struct producer *producer)
{
	struct instance_host *host = &producer->host;
	struct gpus *gpus;
	int error = gpus_query_finish(&producer->query, &gpus);

	host->gpus_are_fresh = true;
	if (!error && !gpus->count) {
		gpus_release(gpus);
		error = -ENODEV;
	}
	if (error) {
		miss_sampler(producer, error);
		return;
	}
	producer->sampler_retry = (struct retry){ .due_ns = NEVER };
	if (host->port.bound)
		sources_offer_counters(&host->port, host->gpus, gpus);
	gpus_release(host->gpus);
	host->gpus = gpus;
}

static void offer_sources(struct producer *producer)
{
	struct instance_host *host = &producer->host;

	log_info("connected to traced");
	producer->traced_retry = (struct retry){ .due_ns = NEVER };
	sources_offer_counters(&host->port, NULL, host->gpus);
	if (host->collector)
		sources_offer_events(&host->port);
}

static int serve_port(struct producer *producer)
{
	struct frame frame;
	int result = port_receive(&producer->host.port);

	while (!result && (result = port_next_frame(&producer->host.port, &frame)) > 0) {
		if (frame.kind == FRAME_BOUND)
			offer_sources(producer);
		/* The sampler may have found another GPU since it was last asked. */
		if (frame.kind == FRAME_START)
			ask_for_gpus(producer);
		result = traces_obey(&producer->host, &frame);
		frame_free(&frame);
	}
	return result;
}

/* Returns when to come back at the latest. */
static uint64_t advance_traces(struct producer *producer, uint64_t now_ns)
{
	uint64_t due_ns = traces_advance(&producer->host, now_ns);
	int error = port_send(&producer->host.port);

	if (error)
		lose_traced(producer, error);
	return producer->host.port.output.bytes ? MIN(due_ns, now_ns + SEND_RETRY_NS) : due_ns;
}

static void begin_ending(struct producer *producer, uint64_t now_ns)
{
	producer->ending = true;
	producer->end_ns = now_ns + FAREWELL_NS;
	traces_stop(&producer->host);
}

static void serve_ready(struct producer *producer, uint64_t now_ns)
{
	if (take_flag(&producer->ready.watchdog))
		service_feed_watchdog(producer->watchdog_fd);
	if (take_flag(&producer->ready.query))
		take_gpus(producer);
	if (take_flag(&producer->ready.collector))
		traces_drain_events(&producer->host, false);

	int error = take_flag(&producer->ready.port) ? serve_port(producer) : 0;
	if (error)
		lose_traced(producer, error);
	if (now_ns >= producer->sampler_retry.due_ns)
		ask_for_gpus(producer);
	if (now_ns >= producer->traced_retry.due_ns)
		connect_to_traced(producer);
}

static void wait_until(struct producer *producer, uint64_t due_ns)
{
	struct epoll_event events[MAX_READY];

	due_ns = MIN(MIN(due_ns, producer->end_ns),
		     MIN(producer->traced_retry.due_ns, producer->sampler_retry.due_ns));

	int count = epoll_wait(producer->host.epoll_fd, events, MAX_READY,
			       due_ns == NEVER ? -1 : ms_until(due_ns));
	for (int i = 0; i < count; i++)
		*(bool *)events[i].data.ptr = true;
}

static void serve(struct producer *producer)
{
	for (;;) {
		uint64_t now_ns = boottime_ns();

		if (producer->ending && now_ns >= producer->end_ns)
			return;
		serve_ready(producer, now_ns);
		if (take_flag(&producer->ready.signal) || now_ns >= producer->end_ns)
			begin_ending(producer, now_ns);

		uint64_t due_ns = advance_traces(producer, now_ns);
		if (producer->ending && !producer->host.instances &&
		    !producer->host.port.output.bytes)
			return;
		wait_until(producer, due_ns);
	}
}

static int watch_descriptors(struct producer *producer, const struct traced_options *options)
{
	int epoll_fd = producer->host.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	/* The signal stays pending, so it is reported only once. */
	struct epoll_event once = { .events = EPOLLIN | EPOLLONESHOT,
				    .data.ptr = &producer->ready.signal };

	if (epoll_fd < 0 || epoll_ctl(epoll_fd, EPOLL_CTL_ADD, options->signal_fd, &once))
		return -errno;

	int error = gpus_query_open(&producer->query, gpuring_socket_path(options->socket));
	if (!error)
		error = socket_watch(epoll_fd, producer->query.fd, &producer->ready.query);
	if (!error && producer->watchdog_fd >= 0)
		error = socket_watch(epoll_fd, producer->watchdog_fd, &producer->ready.watchdog);
	if (!error && producer->host.collector)
		error = socket_watch(epoll_fd, producer->host.collector->fd,
				     &producer->ready.collector);
	return error;
}

/* glibc would keep the pages that descriptors passed through, and a heap for the query's thread. */
static void keep_heap_small(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, BUFFER_LARGE_BYTES);
	mallopt(M_ARENA_MAX, 1);
#endif
}

int traced_run(const struct traced_options *options)
{
	struct producer producer = {
		.host.port = PORT_CLOSED,
		.query.fd = -1,
		.end_ns = options->duration_ns ? boottime_ns() + options->duration_ns : NEVER,
	};
	int error = 0;

	keep_heap_small();
	if (options->events_socket && *options->events_socket)
		error = collector_open(options->events_socket, EVENTS_SOCKET_MODE,
				       &producer.host.collector);
	if (error)
		return error;
	if (producer.host.collector)
		collector_set_tracing(producer.host.collector, false);
	producer.watchdog_fd = service_open_watchdog();
	error = watch_descriptors(&producer, options);
	if (error) {
		log_error("cannot start the producer: %s", strerror(-error));
	} else {
		service_notify_ready();
		serve(&producer);
	}
	traces_disconnect(&producer.host);
	if (producer.host.collector)
		producer.host.collector->close(producer.host.collector);
	gpus_query_close(&producer.query);
	gpus_release(producer.host.gpus);
	file_close(&producer.watchdog_fd);
	file_close(&producer.host.epoll_fd);
	return error;
}
