#include "tests/trace/lingering.h"

#include "tests/unit.h"

#include <netinet/in.h>
#include <sys/socket.h>

#define LINGER_S 3600

int lingering_connect(int listener)
{
	static const char unread[4096];
	struct sockaddr_in address;
	socklen_t bytes = sizeof(address);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	getsockname(listener, (struct sockaddr *)&address, &bytes);
	setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ sizeof(unread) }, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, LINGER_S },
		   sizeof(struct linger));
	assert_int_equal(connect(fd, (struct sockaddr *)&address, bytes), 0);
	while (send(fd, unread, sizeof(unread), MSG_DONTWAIT) > 0)
		continue;
	return fd;
}

int lingering_listen(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ 1 }, sizeof(int));
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, SOMAXCONN))
		skip(); /* there is no loopback interface */
	return fd;
}
