#include "trace/link.h"

#include "base/clock.h"
#include "base/socket.h"
#include "trace/owned_fd.h"

#include <errno.h>
#include <unistd.h>

#define RETRY_NS (500 * NS_PER_MS)
#define MAX_MESSAGES_PER_UPDATE 64

static struct {
	struct owned_fd socket;
	uint32_t connections;
	uint64_t retry_at_ns;
	bool tracing;
} collector = { .socket.number = -1 };

static void hang_up(void)
{
	if (owned_fd_is_valid(&collector.socket))
		close(collector.socket.number);
	collector.socket.number = -1;
}

static bool try_to_connect(const char *path, uint64_t now_ns)
{
	if (now_ns < collector.retry_at_ns)
		return false;
	collector.retry_at_ns = now_ns + RETRY_NS;
	if (!owned_fd_take(&collector.socket, socket_connect(path, SOCK_SEQPACKET | SOCK_NONBLOCK)))
		return false;
	collector.connections++;
	/* Waiting to be told would either stall the program or miss its first events. */
	collector.tracing = true;
	return true;
}

void link_update(const char *path, uint64_t now_ns)
{
	if (!owned_fd_is_valid(&collector.socket) && !try_to_connect(path, now_ns))
		return;
	for (int i = 0; i < MAX_MESSAGES_PER_UPDATE; i++) {
		char message;
		ssize_t length =
			socket_receive(collector.socket.number, &message, sizeof(message), nullptr);

		if (length <= 0) {
			if (length != -EAGAIN && length != -EINTR)
				hang_up();
			return;
		}
		collector.tracing = message == WIRE_START;
	}
}

uint32_t link_get_tracing_connection(void)
{
	return collector.socket.number >= 0 && collector.tracing ? collector.connections : 0;
}

int link_send(enum wire_message message, int fd)
{
	struct socket_fds fds = { .fds = { fd }, .count = fd >= 0 };
	char byte = (char)message;

	return owned_fd_is_valid(&collector.socket)
		       ? socket_send(collector.socket.number, &byte, sizeof(byte), &fds)
		       : -ENOTCONN;
}

void link_close(void)
{
	hang_up();
	collector.retry_at_ns = 0;
}
