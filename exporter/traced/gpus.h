/* The sampler's GPUs. Asking for them waits for the sampler, so a short-lived thread does it. */
#pragma once

#include "ring/gpuring.h"

#include <pthread.h>

/* One answer, kept for as long as anyone uses it. */
struct gpus {
	struct gpuring_list *list;
	size_t count;
	unsigned users;
};

struct gpus *gpus_hold(struct gpus *gpus);
void gpus_release(struct gpus *gpus); /* accepts NULL */

struct gpus_query {
	const char *socket;
	int fd; /* readable once a running query has its answer */
	bool running;
	pthread_t thread;
	struct gpuring_list *list;
	int result;
};

int gpus_query_open(struct gpus_query *query, const char *socket);
void gpus_query_close(struct gpus_query *query);

/* Does nothing if it is running already. */
int gpus_query_start(struct gpus_query *query);

/* Call it when the descriptor is readable. Returns 0, or the error of gpuring_list_open(). */
int gpus_query_finish(struct gpus_query *query, struct gpus **gpus);
