/* Where traced listens, and whether whoever listens there may be given the counters. */
#pragma once

/*
 * Returns a non-blocking connection, or a negative errno: -EPERM for a listener that is neither
 * the system's service, root, our own user, nor in the group that may use the sampler's socket.
 */
int trust_connect(const char *traced_socket, const char *sampler_socket);

/* $PERFETTO_PRODUCER_SOCK_NAME, else where Perfetto's own producers look. */
const char *trust_traced_socket(void);
