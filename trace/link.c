#include "trace/link.h"

#include "base/clock.h"
#include "base/socket.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define RETRY_NS (500 * NS_PER_MS)
#define MAX_MESSAGES_PER_UPDATE 64

static struct {
	int fd;
	struct stat identity;
	uint32_t connections;
	uint64_t retry_at_ns;
	bool tracing;
} collector = { .fd = -1 };

/* Some programs close every descriptor, and the number may by now be one of theirs. */
static bool is_connected(void)
{
	struct stat status;

	if (collector.fd >= 0 &&
	    (fstat(collector.fd, &status) || status.st_ino != collector.identity.st_ino ||
	     status.st_dev != collector.identity.st_dev))
		collector.fd = -1;
	return collector.fd >= 0;
}

static void hang_up(void)
{
	if (is_connected())
		close(collector.fd);
	collector.fd = -1;
}

static bool try_to_connect(const char *path, uint64_t now_ns)
{
	if (now_ns < collector.retry_at_ns)
		return false;
	collector.retry_at_ns = now_ns + RETRY_NS;
	collector.fd = socket_connect(path, SOCK_SEQPACKET | SOCK_NONBLOCK);
	if (collector.fd < 0)
		return false;
	fstat(collector.fd, &collector.identity);
	collector.connections++;
	/* Waiting to be told would either stall the program or miss its first events. */
	collector.tracing = true;
	return true;
}

void link_update(const char *path, uint64_t now_ns)
{
	if (!is_connected() && !try_to_connect(path, now_ns))
		return;
	for (int i = 0; i < MAX_MESSAGES_PER_UPDATE; i++) {
		char message;
		ssize_t length = socket_receive(collector.fd, &message, sizeof(message), NULL);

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
	return collector.fd >= 0 && collector.tracing ? collector.connections : 0;
}

int link_send(enum wire_message message, int fd)
{
	struct socket_fds fds = { .fds = { fd }, .count = fd >= 0 };
	char byte = (char)message;

	return is_connected() ? socket_send(collector.fd, &byte, sizeof(byte), &fds) : -ENOTCONN;
}

void link_close(void)
{
	hang_up();
	collector.retry_at_ns = 0;
}
