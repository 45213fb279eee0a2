#include "drivers/usage/clients.h"

#include "base/array.h"
#include "base/text.h"
#include "drivers/usage/holders.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* These open a compositor's node for it and keep a copy, but never draw. */
static bool is_seat_manager(const struct drm_client *client)
{
	static const char *const names[] = { "systemd-logind", "elogind", "elogind-daemon",
					     "seatd" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(client->name, names[i]) == 0)
			return true;
	return client->pid == 1;
}

/* The path in the unified hierarchy, or where there is none, in systemd's. */
static void read_cgroup(struct kept_file *file, const char *process, struct drm_client *client)
{
	char text[PATH_MAX];

	text[0] = '\n';
	kept_read(file, text + 1, sizeof(text) - 1, "%s/cgroup", process);

	char *line = strstr(text, "\n0::");
	line = line ? line : strstr(text, ":name=systemd:");

	char *path = line ? strchr(line, '/') : nullptr;
	text_copy(client->cgroup, sizeof(client->cgroup), path ? strsep(&path, "\n") : "");
}

static bool read_client(struct holder *holder, struct drm_client *client)
{
	char process[32];

	snprintf(process, sizeof(process), "/proc/%d", holder->pid);
	memset(client, 0, sizeof(*client));
	client->pid = holder->pid;
	client->opened_after_ns = holder->opened_after_ns;
	kept_read(&holder->files.comm, client->name, sizeof(client->name), "%s/comm", process);
	read_cgroup(&holder->files.cgroup, process, client);
	/* Last, so that a process that ends meanwhile is not reported without its name. */
	return fdinfo_read(&holder->files.fdinfo, process, holder->fd, &client->info);
}

/* `other` is one more descriptor of the same client. */
static void merge(struct drm_client *client, const struct drm_client *other)
{
	uint64_t opened_after_ns = MIN(client->opened_after_ns, other->opened_after_ns);

	if (is_seat_manager(client) == is_seat_manager(other) ? other->pid < client->pid
							      : is_seat_manager(client))
		*client = *other;
	client->opened_after_ns = opened_after_ns;
}

static bool is_of_gpu(const struct holder *holder, const struct gpu *gpu)
{
	return holder->minor == gpu->render_minor || holder->minor == gpu->card_minor;
}

static int collect(const struct gpu *gpu, struct drm_client *clients, size_t capacity,
		   bool *any_closed)
{
	struct holders *holders;
	size_t count = 0;
	int error = capacity ? holders_update(&holders) : -EINVAL;

	if (error)
		return error;

	bool complete = !holders->denied && (!holders->unlisted || gpu->simulated);
	for (size_t i = 0; i < holders->count; i++) {
		struct holder *holder = &holders->items[i];
		struct drm_client client;
		size_t position = 0;

		if (holder->closed || !is_of_gpu(holder, gpu))
			continue;

		bool has_id = read_client(holder, &client);
		bool is_open = holder_confirm(holder, client.info.client_id);
		*any_closed |= !is_open;
		if (!has_id || !is_open)
			continue;
		while (position < count &&
		       clients[position].info.client_id != client.info.client_id)
			position++;
		if (position < count)
			merge(&clients[position], &client);
		else if (count + 1 < capacity)
			clients[count++] = client;
		else
			complete = false;
	}
	if (!complete)
		memset(&clients[count++], 0, sizeof(*clients));
	return (int)count;
}

int drm_clients_scan(const struct gpu *gpu, struct drm_client *clients, size_t capacity)
{
	bool any_closed = false;
	int count = collect(gpu, clients, capacity, &any_closed);

	/* Its client may live on elsewhere, and must not be missing from this scan. */
	return any_closed ? collect(gpu, clients, capacity, &any_closed) : count;
}
