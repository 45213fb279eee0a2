#include "sampler/server.h"

#include "base/closer.h"
#include "base/log.h"
#include "base/service.h"
#include "base/socket.h"
#include "sampler/connection.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

/* With history on, a GPU whose driver loads late has to be found with no client to ask. */
#define LATE_GPU_MS 5000
/* The sources open files as they go, so clients may not take the last descriptors. */
#define RESERVED_FDS 32
#define ACCEPT_RETRY_US 20000

struct server {
	struct server_fds fds;
	struct inventory *inventory;
	int epoll_fd;
	size_t used; /* no connection beyond this has ever been open */
	struct connection connections[SERVER_MAX_CLIENTS];
};

static void turn_away(int socket, const char *message)
{
	refuse(socket, -EUSERS, message);
	closer_close_now(socket);
}

static void accept_client(struct server *server)
{
	int socket = accept4(server->fds.listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
	size_t free_slot = 0;

	/* Short of descriptors or memory, the listener stays readable. */
	if (socket < 0 && errno != EAGAIN)
		usleep(ACCEPT_RETRY_US);
	if (socket < 0)
		return;
	if (socket >= server->fds.limit - RESERVED_FDS) {
		turn_away(socket, "the sampler is out of descriptors; close some clients, or raise "
				  "its 'ulimit -n'");
		return;
	}
	while (free_slot < server->used && server->connections[free_slot].socket >= 0)
		free_slot++;
	if (free_slot == SERVER_MAX_CLIENTS ||
	    socket_watch(server->epoll_fd, socket, &server->connections[free_slot])) {
		turn_away(socket, "the sampler has its limit of 512 clients; close some");
		return;
	}
	server->connections[free_slot] = (struct connection){ .socket = socket };
	server->used = MAX(server->used, free_slot + 1);
}

static int watch_all(struct server *server)
{
	int *inputs[] = { &server->fds.listener, &server->fds.signals, &server->fds.parent,
			  &server->fds.watchdog };
	/* No event but the hang-up: the keeper's answers are for other threads. */
	struct epoll_event hang_up = { .data.ptr = &server->fds.keeper };

	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++)
		if (*inputs[i] >= 0 && socket_watch(server->epoll_fd, *inputs[i], inputs[i]))
			return -errno;
	return epoll_ctl(server->epoll_fd, EPOLL_CTL_ADD, server->fds.keeper, &hang_up) ? -errno
											: 0;
}

static int serve(struct server *server)
{
	struct inventory *inventory = server->inventory;

	for (;;) {
		struct epoll_event event;
		bool searching = inventory->history_ns && !inventory->count;
		int ready = epoll_wait(server->epoll_fd, &event, 1, searching ? LATE_GPU_MS : -1);

		if (ready < 0 && errno != EINTR)
			return -errno;
		if (searching)
			inventory_refresh(inventory);
		if (ready <= 0)
			continue;

		void *tag = event.data.ptr;
		if (tag == &server->fds.signals || tag == &server->fds.parent)
			return 0;
		if (tag == &server->fds.keeper) {
			log_error("the privileged process died; run 'gpuring-sampler --restore'");
			return -EPIPE;
		}
		if (tag == &server->fds.listener)
			accept_client(server);
		else if (tag == &server->fds.watchdog)
			service_feed_watchdog(server->fds.watchdog);
		else if (!connection_serve(tag, inventory))
			connection_close(tag);
	}
}

int server_run(const struct server_fds *fds, struct inventory *inventory)
{
	static struct server server;

	server.fds = *fds;
	server.inventory = inventory;
	server.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (server.epoll_fd < 0)
		return -errno;

	int error = watch_all(&server);
	if (!error)
		error = serve(&server);
	while (server.used)
		connection_close(&server.connections[--server.used]);
	close(server.epoll_fd);
	return error;
}
