/* One client's socket. Everything that a client can say is checked here. */
#pragma once

#include "sampler/inventory.h"

struct connection {
	int socket;
	uint64_t busy_until_ns; /* for the limit on its rate of requests */
	struct pump *pump;
	struct subscriber *subscriber;
};

/* Takes one request. False when the connection is over. */
bool connection_serve(struct connection *connection, struct inventory *inventory);

/* Withdraws its demand and closes the socket. */
void connection_close(struct connection *connection);
