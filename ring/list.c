#include "ring/list.h"

#include "base/array.h"
#include "base/clock.h"
#include "ring/link.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct gpuring_list {
	char *socket_path;
	struct listed_gpu **gpus;
	size_t gpu_count;
};

const char *gpuring_socket_path(const char *path)
{
	const char *variable = getenv("GPURING_SOCKET");

	if (path)
		return path;
	return variable && *variable ? variable : PROTOCOL_DEFAULT_SOCKET;
}

static int load_feed(struct listed_feed *listed, enum gpuring_feed feed, int fd)
{
	int error = description_map(&listed->ring, feed, fd);

	if (error)
		return error;
	listed->info = description_get_info(&listed->ring);
	listed->fields =
		reallocarray(nullptr, listed->info.field_count + 1, sizeof(*listed->fields));
	return listed->fields ? 0 : -ENOMEM;
}

/* Readers of one list may be in different threads. */
static void fill_fields(struct listed_feed *listed)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; !listed->filled && i < listed->info.field_count; i++)
		listed->fields[i] = description_get_field(&listed->ring, i);
	listed->filled = true;
	pthread_mutex_unlock(&lock);
}

static int add_gpu(struct gpuring_list *list, const struct reply *reply,
		   const struct socket_fds *rings)
{
	if (reply->type != REPLY_GPU)
		return -EPROTO;
	/* The kernel drops the descriptors that do not fit. */
	if (rings->count < GPURING_FEED_COUNT)
		return -EMFILE;

	struct listed_gpu **gpus = array_grow(list->gpus, list->gpu_count, sizeof(void *));
	if (!gpus)
		return -ENOMEM;
	list->gpus = gpus;

	struct listed_gpu *listed = calloc(1, sizeof(*listed));
	if (!listed)
		return -ENOMEM;
	gpus[list->gpu_count++] = listed;
	listed->socket_path = list->socket_path;
	listed->reply = reply->gpu;
	listed->reply.driver[PROTOCOL_NAME_BYTES - 1] = '\0';
	listed->reply.model[PROTOCOL_NAME_BYTES - 1] = '\0';
	listed->reply.device[PROTOCOL_NAME_BYTES - 1] = '\0';
	listed->gpu = (struct gpuring_gpu){ .index = listed->reply.index,
					    .driver = listed->reply.driver,
					    .model = listed->reply.model,
					    .device = listed->reply.device,
					    .simulated = listed->reply.simulated };

	int error = 0;
	for (enum gpuring_feed feed = 0; feed < GPURING_FEED_COUNT && !error; feed++)
		error = load_feed(&listed->feeds[feed], feed, rings->fds[feed]);
	return error;
}

static int receive_gpus(struct gpuring_list *list, int socket, int timeout_ms)
{
	uint64_t deadline_ns = boottime_ns() + (uint64_t)timeout_ms * NS_PER_MS;

	for (;;) {
		struct reply reply;
		struct socket_fds rings;
		int error = reply_receive(socket, &reply, &rings);

		if (error == -EAGAIN) {
			if (poll(&(struct pollfd){ .fd = socket, .events = POLLIN }, 1,
				 ms_until(deadline_ns)) == 0)
				return -ETIMEDOUT;
			continue;
		}
		if (error)
			return error == -ENOTCONN ? -ECONNREFUSED : error;
		if (reply.type == REPLY_LISTED || reply.type == REPLY_REFUSED)
			return reply.error;
		error = add_gpu(list, &reply, &rings);
		socket_fds_close(&rings);
		if (error)
			return error;
	}
}

int gpuring_list_open(const char *path, int timeout_ms, struct gpuring_list **list)
{
	const struct request request = { .version = PROTOCOL_VERSION, .type = REQUEST_LIST };
	int socket = request_connect(gpuring_socket_path(path), &request);
	int error = -ENOMEM;

	*list = nullptr;
	if (socket < 0)
		return socket;

	struct gpuring_list *found = calloc(1, sizeof(*found));
	if (found)
		found->socket_path = strdup(gpuring_socket_path(path));
	if (found && found->socket_path)
		error = receive_gpus(found, socket, timeout_ms < 0 ? INT32_MAX : timeout_ms);
	close(socket);
	if (error) {
		gpuring_list_close(found);
		return error;
	}
	*list = found;
	return (int)found->gpu_count;
}

void gpuring_list_close(struct gpuring_list *list)
{
	if (!list)
		return;
	for (size_t i = 0; i < list->gpu_count; i++) {
		for (size_t feed = 0; feed < GPURING_FEED_COUNT; feed++) {
			free(list->gpus[i]->feeds[feed].fields);
			ring_unmap(&list->gpus[i]->feeds[feed].ring);
		}
		free(list->gpus[i]);
	}
	free(list->gpus);
	free(list->socket_path);
	free(list);
}

const struct gpuring_gpu *gpuring_list_get_gpu(const struct gpuring_list *list, size_t position)
{
	return position < list->gpu_count ? &list->gpus[position]->gpu : nullptr;
}

const struct gpuring_feed_info *gpuring_gpu_get_feed(const struct gpuring_gpu *gpu,
						     enum gpuring_feed feed)
{
	static const struct gpuring_feed_info unknown = { .note = "this library has no such feed" };

	return (unsigned)feed < GPURING_FEED_COUNT ? &listed_gpu_of(gpu)->feeds[feed].info
						   : &unknown;
}

const struct gpuring_field *gpuring_gpu_get_field(const struct gpuring_gpu *gpu,
						  enum gpuring_feed feed, size_t position)
{
	if (position >= gpuring_gpu_get_feed(gpu, feed)->field_count)
		return nullptr;

	struct listed_feed *listed = (struct listed_feed *)&listed_gpu_of(gpu)->feeds[feed];
	if (!listed->filled)
		fill_fields(listed);
	return &listed->fields[position];
}

const struct gpuring_field *gpuring_gpu_find_field(const struct gpuring_gpu *gpu,
						   enum gpuring_feed feed, const char *name)
{
	const struct gpuring_field *field;

	for (size_t i = 0; (field = gpuring_gpu_get_field(gpu, feed, i)); i++)
		if (strcmp(field->name, name) == 0)
			break;
	return field;
}
