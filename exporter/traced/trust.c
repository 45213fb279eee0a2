#include "exporter/traced/trust.h"

#include "base/socket.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __ANDROID__
#define SYSTEM_FOLDER "/dev/socket"
#define SYSTEM_SOCKET SYSTEM_FOLDER "/traced_producer"
#else
#define SYSTEM_FOLDER "/run/perfetto"
#define SYSTEM_SOCKET SYSTEM_FOLDER "/traced-producer.sock"
#endif
#define FALLBACK_SOCKET "/tmp/perfetto-producer"
#define MAX_PEER_GROUPS 256

const char *trust_traced_socket(void)
{
	const char *variable = getenv("PERFETTO_PRODUCER_SOCK_NAME");

	if (variable && *variable)
		return variable;
	return access(SYSTEM_FOLDER, X_OK) == 0 ? SYSTEM_SOCKET : FALLBACK_SOCKET;
}

/* The service has a user of its own, often a transient one; only root can give it this folder. */
static bool is_system_service(const char *traced_socket)
{
	struct stat folder;

	return strcmp(traced_socket, SYSTEM_SOCKET) == 0 && stat(SYSTEM_FOLDER, &folder) == 0 &&
	       !(folder.st_mode & S_IWOTH);
}

static bool is_in_sampler_group(int fd, const struct ucred *peer, const char *sampler_socket)
{
	gid_t groups[MAX_PEER_GROUPS];
	socklen_t bytes = sizeof(groups);
	struct stat sampler;

	if (stat(sampler_socket, &sampler) || !(sampler.st_mode & S_IWGRP))
		return false;
	if (peer->gid == sampler.st_gid)
		return true;
	if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &bytes))
		return false;
	for (size_t i = 0; i < bytes / sizeof(gid_t); i++)
		if (groups[i] == sampler.st_gid)
			return true;
	return false;
}

int trust_connect(const char *traced_socket, const char *sampler_socket)
{
	int fd = socket_connect(traced_socket, SOCK_STREAM | SOCK_NONBLOCK);
	struct ucred peer;
	socklen_t bytes = sizeof(peer);

	if (fd < 0)
		return fd;
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) == 0 &&
	    (peer.uid == 0 || peer.uid == geteuid() || is_system_service(traced_socket) ||
	     is_in_sampler_group(fd, &peer, sampler_socket)))
		return fd;
	close(fd);
	return -EPERM;
}
