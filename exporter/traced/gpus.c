#include "exporter/traced/gpus.h"

#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#define ANSWER_TIMEOUT_MS 1500

struct gpus *gpus_hold(struct gpus *gpus)
{
	gpus->users++;
	return gpus;
}

void gpus_release(struct gpus *gpus)
{
	if (!gpus || --gpus->users)
		return;
	gpuring_list_close(gpus->list);
	free(gpus);
}

int gpus_query_open(struct gpus_query *query, const char *socket)
{
	*query = (struct gpus_query){ .socket = socket, .fd = eventfd(0, EFD_CLOEXEC) };
	return query->fd < 0 ? -errno : 0;
}

static void *ask_sampler(void *argument)
{
	struct gpus_query *query = argument;

	query->result = gpuring_list_open(query->socket, ANSWER_TIMEOUT_MS, &query->list);
	eventfd_write(query->fd, 1);
	return nullptr;
}

int gpus_query_start(struct gpus_query *query)
{
	int error =
		query->running ? 0 : pthread_create(&query->thread, nullptr, ask_sampler, query);

	query->running = !error;
	return -error;
}

int gpus_query_finish(struct gpus_query *query, struct gpus **gpus)
{
	eventfd_t answers;

	eventfd_read(query->fd, &answers);
	pthread_join(query->thread, nullptr);
	query->running = false;
	if (query->result < 0)
		return query->result;
	*gpus = malloc(sizeof(**gpus));
	if (!*gpus) {
		gpuring_list_close(query->list);
		return -ENOMEM;
	}
	**gpus = (struct gpus){ .list = query->list, .count = (size_t)query->result, .users = 1 };
	return 0;
}

void gpus_query_close(struct gpus_query *query)
{
	struct gpus *unwanted = nullptr;

	if (query->running)
		gpus_query_finish(query, &unwanted);
	gpus_release(unwanted);
	file_close(&query->fd);
}
