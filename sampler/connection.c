#include "sampler/connection.h"

#include "base/clock.h"
#include "base/closer.h"
#include "base/socket.h"
#include "base/text.h"

#include <errno.h>

/* On average 200 requests a second, in bursts of up to 200. */
#define REQUEST_COST_NS (5 * NS_PER_MS)
#define REQUEST_BURST_NS NS_PER_S

static bool turn_down(const struct connection *connection, int error, const char *message)
{
	refuse(connection->socket, error, message);
	return false;
}

static void list_gpus(int socket, const struct inventory *inventory)
{
	struct reply reply = { .version = PROTOCOL_VERSION, .type = REPLY_GPU };

	for (uint32_t i = 0; i < inventory->count; i++) {
		const struct gpu *gpu = &inventory->gpus[i];
		struct socket_fds rings = { .count = GPURING_FEED_COUNT };

		if (!inventory->present[i])
			continue;
		reply.gpu = (struct reply_gpu){ .index = i, .simulated = gpu->simulated };
		text_copy(reply.gpu.driver, sizeof(reply.gpu.driver), gpu->driver);
		text_copy(reply.gpu.model, sizeof(reply.gpu.model), gpu->model);
		text_copy(reply.gpu.device, sizeof(reply.gpu.device), gpu->device);
		for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT; feed++)
			rings.fds[feed] = inventory_get_ring_fd(inventory, i, feed);
		if (socket_send(socket, &reply, sizeof(reply), &rings))
			return;
	}
	reply.type = REPLY_LISTED;
	socket_send(socket, &reply, sizeof(reply), nullptr);
}

static bool is_well_formed(const struct request *request)
{
	if (request->feed >= GPURING_FEED_COUNT || !request->period_ns ||
	    request->period_ns > PROTOCOL_MAX_PERIOD_NS ||
	    request->countable_count > PROTOCOL_MAX_COUNTABLES ||
	    request->device[sizeof(request->device) - 1])
		return false;
	for (uint32_t i = 0; i < request->countable_count; i++)
		if (request->countables[i][PROTOCOL_NAME_BYTES - 1])
			return false;
	return true;
}

static struct pump *find_pump(const struct inventory *inventory, const struct request *request)
{
	int gpu = inventory_find(inventory, request->device);
	struct pump *pump = gpu < 0 ? nullptr : inventory->feeds[gpu][request->feed].pump;

	return pump && pump->feeds.source.feeds[request->feed].field_count ? pump : nullptr;
}

static bool attach(struct connection *connection, struct inventory *inventory,
		   const struct request *request)
{
	if (!is_well_formed(request))
		return turn_down(connection, -EINVAL, "malformed request");
	if (!find_pump(inventory, request))
		inventory_refresh(inventory);

	struct pump *pump = find_pump(inventory, request);
	if (!pump)
		return turn_down(connection, -ENODEV,
				 "no such GPU or feed now; see 'gpuring doctor'");

	connection->pump = pump;
	if (pump_start(pump) == 0)
		connection->subscriber = demand_join(&pump->demand, connection->socket, request);
	return connection->subscriber ||
	       turn_down(connection, -ENOMEM, "the sampler is out of memory");
}

static bool is_flooding(struct connection *connection)
{
	uint64_t now_ns = boottime_ns();

	connection->busy_until_ns = MAX(connection->busy_until_ns, now_ns) + REQUEST_COST_NS;
	return connection->busy_until_ns > now_ns + REQUEST_BURST_NS;
}

bool connection_serve(struct connection *connection, struct inventory *inventory)
{
	struct request request;
	ssize_t length = socket_peek(connection->socket, &request, sizeof(request), nullptr);

	/* A message with a descriptor stays queued, for connection_close() to get rid of. */
	if (length > 0)
		length = socket_receive(connection->socket, &request, sizeof(request), nullptr);
	if (length <= 0 && length != -EMSGSIZE)
		return length == -EAGAIN;
	if (length != (ssize_t)sizeof(request) || request.version != PROTOCOL_VERSION)
		return turn_down(
			connection, -EPROTO,
			"not a request of this protocol version; use the sampler's libgpuring");
	if (is_flooding(connection))
		return turn_down(connection, -EBUSY, "more than 200 requests a second");

	if (request.type == REQUEST_SYNC && connection->subscriber) {
		demand_sync(&connection->pump->demand, connection->subscriber);
		return true;
	}
	if (request.type == REQUEST_ATTACH && !connection->subscriber)
		return attach(connection, inventory, &request);
	if (request.type != REQUEST_LIST || connection->subscriber)
		return turn_down(connection, -EINVAL, "unexpected request");
	inventory_refresh(inventory);
	list_gpus(connection->socket, inventory);
	return false;
}

void connection_close(struct connection *connection)
{
	if (connection->subscriber)
		demand_leave(&connection->pump->demand, connection->subscriber);
	if (connection->socket >= 0)
		closer_close_now(connection->socket);
	*connection = (struct connection){ .socket = -1 };
}
