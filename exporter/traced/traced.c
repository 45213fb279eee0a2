/* The producer's loop: finding traced and the sampler, and passing on traced's commands. */
#include "exporter/traced/traced.h"

#include "base/array.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/log.h"
#include "base/socket.h"
#include "exporter/collector/collector.h"
#include "exporter/loop.h"
#include "exporter/streams.h"
#include "exporter/traced/sources.h"
#include "exporter/traced/traces.h"
#include "exporter/traced/trust.h"

#include <errno.h>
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
	struct retry traced_retry;
	struct retry sampler_retry;
	/* The epoll set gives a pointer to one of these, or to a tap's. */
	struct {
		bool port, query, collector;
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
			 streams_explain_error(error));
}

static void ask_for_gpus(struct producer *producer)
{
	int error = gpus_query_start(&producer->query);

	producer->host.gpus_are_fresh = error != 0; /* as fresh as they will get */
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
	host->heap_has_holes = true;
}

static void offer_sources(struct producer *producer)
{
	struct instance_host *host = &producer->host;

	log_info("connected to traced");
	producer->traced_retry = (struct retry){ .due_ns = NEVER };
	sources_offer_counters(&host->port, nullptr, host->gpus);
	host->heap_has_holes = true;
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

static void serve_ready(struct producer *producer, uint64_t now_ns)
{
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

/* Waits for work at most that long, does it, and returns when to come back at the latest. */
static uint64_t take_turn(struct producer *producer, int timeout_ms)
{
	struct epoll_event events[MAX_READY];
	int count = epoll_wait(producer->host.epoll_fd, events, MAX_READY, timeout_ms);
	uint64_t now_ns = boottime_ns();

	for (int i = 0; i < count; i++)
		*(bool *)events[i].data.ptr = true;
	serve_ready(producer, now_ns);

	uint64_t due_ns = advance_traces(producer, now_ns);
	if (take_flag(&producer->host.heap_has_holes))
		heap_trim();
	return MIN(due_ns, MIN(producer->traced_retry.due_ns, producer->sampler_retry.due_ns));
}

static void leave_running_traces(struct producer *producer)
{
	struct instance_host *host = &producer->host;
	uint64_t end_ns = boottime_ns() + FAREWELL_NS;
	uint64_t due_ns = 0;

	traces_leave(host);
	while ((host->instances || host->port.output.bytes) && boottime_ns() < end_ns)
		due_ns = take_turn(producer, ms_until(MIN(due_ns, end_ns)));
}

static int serve(struct producer *producer, uint64_t duration_ns)
{
	struct loop loop;
	int error = loop_open(&loop, duration_ns);

	for (uint64_t due_ns = 0; !error && loop_wait(&loop, producer->host.epoll_fd, due_ns);)
		due_ns = take_turn(producer, 0);
	leave_running_traces(producer);
	loop_close(&loop);
	return error;
}

static int watch_descriptors(struct producer *producer, const char *socket)
{
	int epoll_fd = producer->host.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	int error = epoll_fd < 0 ? -errno
				 : gpus_query_open(&producer->query, gpuring_socket_path(socket));

	if (!error)
		error = socket_watch(epoll_fd, producer->query.fd, &producer->ready.query);
	if (!error && producer->host.collector)
		error = socket_watch(epoll_fd, producer->host.collector->fd,
				     &producer->ready.collector);
	if (error)
		log_error("cannot start the producer: %s", strerror(-error));
	return error;
}

int traced_run(const struct traced_options *options)
{
	struct producer producer = { .host.port = PORT_CLOSED, .query.fd = -1 };
	int error = 0;

	heap_share_between_threads();
	if (options->events_socket && *options->events_socket)
		error = collector_open(options->events_socket, EVENTS_SOCKET_MODE,
				       &producer.host.collector);
	if (error)
		return error;
	if (producer.host.collector)
		collector_set_tracing(producer.host.collector, false);
	error = watch_descriptors(&producer, options->socket);
	if (!error)
		error = serve(&producer, options->duration_ns);
	traces_disconnect(&producer.host);
	if (producer.host.collector)
		producer.host.collector->close(producer.host.collector);
	gpus_query_close(&producer.query);
	gpus_release(producer.host.gpus);
	file_close(&producer.host.epoll_fd);
	return error;
}
