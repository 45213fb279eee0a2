/* A client's messages, through the sampler's checks and into a running source. */
#include "base/clock.h"
#include "base/socket.h"
#include "sampler/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int countables_in_use;

static int open_source(struct source *source)
{
	source->min_period_ns = 100 * NS_PER_US;
	source->max_period_ns = NS_PER_S;
	source->feeds[GPURING_FEED_COUNTERS].spare_columns = SOURCE_MAX_COUNTABLES;
	source_add_field(source, GPURING_FEED_COUNTERS, &(struct gpuring_field){ .name = "COUNT" });
	source_add_field(source, GPURING_FEED_PROCESSES,
			 &(struct gpuring_field){ .name = "COUNT" });
	return 0;
}

static void do_nothing(struct source *)
{
}

static enum gpuring_cause configure(struct source *source, uint64_t period_ns, bool)
{
	if (period_ns < source->min_period_ns || period_ns > source->max_period_ns)
		abort();
	return GPURING_CAUSE_NONE;
}

static enum gpuring_cause sample(struct source *source)
{
	source->sink->publish(source, boottime_ns());
	return GPURING_CAUSE_NONE;
}

static int add_countable(struct source *, const char *name)
{
	return strlen(name) % 2 ? -ENOENT : countables_in_use++ % SOURCE_MAX_COUNTABLES;
}

static void remove_countable(struct source *, uint32_t)
{
	countables_in_use--;
}

static int open_node(const struct gpu *)
{
	return -ENOENT;
}

/* These two stand in for the drivers': one GPU, with an empty name, and the source above. */
const struct source_ops *source_find(const struct gpu *, enum gpuring_feed feed)
{
	static const struct source_ops ops = {
		.feeds = 1U << GPURING_FEED_COUNTERS | 1U << GPURING_FEED_PROCESSES,
		.open = open_source,
		.close = do_nothing,
		.configure = configure,
		.sample = sample,
		.stop = do_nothing,
		.add_countable = add_countable,
		.remove_countable = remove_countable,
	};

	return ops.feeds & 1U << feed ? &ops : nullptr;
}

size_t gpu_probe(const struct source_host *, const struct gpu *, size_t, struct gpu gpus[GPU_MAX])
{
	gpus[0] = (struct gpu){ .driver = "fuzzed" };
	return 1;
}

/* A length byte, then that many words of a request whose rest is 0. Length 0 sends all as is. */
static size_t send_message(int socket, const uint8_t *data, size_t size)
{
	char request[sizeof(struct request)] = {};
	size_t length = MIN(data[0] * sizeof(uint64_t), MIN(size - 1, sizeof(request)));

	if (!data[0]) {
		socket_send(socket, data + 1, size - 1, nullptr);
		return size;
	}
	memcpy(request, data + 1, length);
	socket_send(socket, request, sizeof(request), nullptr);
	return 1 + length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct source_host host = { .open_node = open_node };
	static struct inventory inventory = { .host = &host, .history_ns = 10 * NS_PER_S };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends))
		abort();

	struct connection connection = { .socket = ends[0] };
	for (size_t used = 0; used < size;) {
		used += send_message(ends[1], data + used, size - used);
		if (!connection_serve(&connection, &inventory))
			break;
		sched_yield();
	}
	connection_close(&connection);
	close(ends[1]);
	return 0;
}
