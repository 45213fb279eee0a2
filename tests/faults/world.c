#include "tests/faults/world.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/socket.h"
#include "base/text.h"
#include "drivers/msm/privileged.h"
#include "drivers/usage/clients.h"
#include "sampler/connection.h"
#include "sampler/switches.h"
#include "sim/board.h"
#include "sim/preload/preload.h"
#include "tests/faults/simulated_time.h"

#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_CONNECTIONS 32
#define MAX_LATENESS_NS (40 * NS_PER_US)
/* Each world begins this long after the last, so that the walk of /proc starts afresh. */
#define BETWEEN_WORLDS_NS (3600 * NS_PER_S)

int __real_poll(struct pollfd *fds, nfds_t count, int timeout_ms);
int __wrap_poll(struct pollfd *fds, nfds_t count, int timeout_ms);
int __wrap_pump_start(struct pump *pump);

struct world world;
static struct config config;
static uint64_t random_state;

static struct {
	int listener;
	struct inventory inventory;
	struct connection connections[MAX_CONNECTIONS];
	uint64_t wake_ns[GPU_MAX][GPURING_FEED_COUNT]; /* CLOCK_MONOTONIC, for each pump */
} sampler = { .listener = -1 };

static int open_node(const struct gpu *gpu)
{
	return world.node_error ? world.node_error : gpu_open_node(gpu);
}

static int hold_switch(const struct gpu *gpu, enum kernel_switch which)
{
	return switches_hold(&config, gpu, which);
}

static void release_switch(const struct gpu *gpu, enum kernel_switch which)
{
	switches_release(&config, gpu, which);
}

static const struct source_host host = {
	.open_node = open_node,
	.hold_switch = hold_switch,
	.release_switch = release_switch,
	.set_sysprof = msm_set_sysprof,
	.open_stream = msm_open_stream,
	.scan_clients = drm_clients_scan,
};

static uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

uint64_t world_random(uint64_t bound)
{
	uint64_t high = scramble(random_state++);

	return (high << 32 | scramble(random_state++)) % bound;
}

static void move_to(uint64_t now_ns)
{
	simulated_time_set(now_ns, world.board.state->slept_ns);
	sim_lock(&world.board);
	sim_advance(&world.board, world.gpu);
	sim_unlock(&world.board);
	if (world.on_change)
		world.on_change();
}

/* Stops at each record of a stream, so that on_change() sees the model as the record does. */
static void pass_until(uint64_t until_ns)
{
	const struct msm_stream *stream = &world.gpu->adreno.stream;

	while (world.gpu->hardware.driver == SIM_MSM && stream->file != NO_FILE &&
	       stream->due_ns < until_ns)
		move_to(stream->due_ns);
	move_to(MAX(until_ns, monotonic_ns()));
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *until,
			   struct timespec *)
{
	assert_true(clock == CLOCK_MONOTONIC && flags == TIMER_ABSTIME);
	pass_until((uint64_t)until->tv_sec * NS_PER_S + (uint64_t)until->tv_nsec);
	return 0;
}

void world_stall(uint64_t ns)
{
	pass_until(monotonic_ns() + ns);
}

const char *world_path(const char *format, ...)
{
	static char path[PATH_MAX];
	size_t length = (size_t)snprintf(path, sizeof(path), "%s/board", world.folder);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path + length, sizeof(path) - length, format, arguments);
	va_end(arguments);
	return path;
}

void world_create(const char *spec, uint32_t seed)
{
	simulated_time_set(roundup(boottime_ns() + BETWEEN_WORLDS_NS, BETWEEN_WORLDS_NS), 0);
	random_state = (uint64_t)seed << 32;
	world = (struct world){ .folder = "/tmp/gpuring-XXXXXX" };
	assert_non_null(mkdtemp(world.folder));
	snprintf(world.socket, sizeof(world.socket), "%s/socket", world.folder);
	config_set_defaults(&config);
	text_copy(config.state_dir, sizeof(config.state_dir), world.folder);

	const char *folder = world_path("/");
	assert_int_equal(sim_board_create(spec, folder), 0);
	assert_int_equal(gpuring_sim_attach(folder), 0);
	assert_int_equal(sim_attach(&world.board, folder, false), 0);
	world.gpu = world.board.state->gpus;
}

int world_remove(void **)
{
	if (!world.board.state)
		return 0;
	world_stop_sampler();

	bool violated = world.board.state->violations;
	sim_detach(&world.board);
	folder_remove(world.folder);
	return violated;
}

void world_set(const char *format, ...)
{
	char settings[SIM_TEXT_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(settings, sizeof(settings), format, arguments);
	va_end(arguments);
	assert_int_equal(sim_board_set(world_path("/"), 0, settings), 0);
	world_stall(0);
}

void world_start_sampler(void)
{
	sampler.listener = socket_listen(world.socket, S_IRWXU);
	assert_true(sampler.listener >= 0);
	sampler.inventory = (struct inventory){ .host = &host, .history_ns = world.history_ns };
	for (size_t i = 0; i < MAX_CONNECTIONS; i++)
		sampler.connections[i].socket = -1;
	if (world.history_ns)
		inventory_refresh(&sampler.inventory);
}

void world_stop_sampler(void)
{
	if (sampler.listener < 0)
		return;
	for (size_t i = 0; i < MAX_CONNECTIONS; i++)
		connection_close(&sampler.connections[i]);
	inventory_close(&sampler.inventory);
	file_close(&sampler.listener);
}

int __wrap_pump_start(struct pump *)
{
	return 0;
}

bool world_is_readable(int fd)
{
	return __real_poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) > 0;
}

/* Returns whether there was anything to do. */
static bool serve_clients(void)
{
	struct pollfd inputs[MAX_CONNECTIONS + 1];

	for (size_t i = 0; i < MAX_CONNECTIONS; i++)
		inputs[i] = (struct pollfd){ sampler.connections[i].socket, POLLIN, 0 };
	inputs[MAX_CONNECTIONS] = (struct pollfd){ sampler.listener, POLLIN, 0 };
	if (__real_poll(inputs, ARRAY_SIZE(inputs), 0) <= 0)
		return false;
	for (size_t i = 0; i < MAX_CONNECTIONS; i++) {
		struct connection *connection = &sampler.connections[i];

		if (connection->socket < 0)
			connection->socket =
				accept4(sampler.listener, nullptr, nullptr, SOCK_NONBLOCK);
		else if (inputs[i].revents && !connection_serve(connection, &sampler.inventory))
			connection_close(connection);
	}
	return true;
}

/* As its thread does, which sleeps on CLOCK_MONOTONIC. */
static void step_pump(struct pump *pump, uint64_t *wake_ns)
{
	if (!pump->demand.changed && monotonic_ns() < *wake_ns)
		return;
	*wake_ns = pump_step(pump);
	if (*wake_ns != NEVER)
		*wake_ns += world_random(MAX_LATENESS_NS) -
			    (pump->cause ? world.board.state->slept_ns : pump->asleep_ns);
	world_stall(0);
}

/* Returns when the sampler or a timer next has something to do. */
static uint64_t step_sampler(void)
{
	uint64_t next_ns = simulated_time_next_timer_ns();

	world.frozen = true;
	while (sampler.listener >= 0 && serve_clients())
		continue;
	for (size_t gpu = 0; gpu < sampler.inventory.count; gpu++) {
		const struct inventory_feed *feeds = sampler.inventory.feeds[gpu];

		for (size_t i = 0; i < GPURING_FEED_COUNT; i++) {
			if (!feeds[i].pump || (i && feeds[i].pump == feeds[i - 1].pump))
				continue;
			step_pump(feeds[i].pump, &sampler.wake_ns[gpu][i]);
			next_ns = MIN(next_ns, sampler.wake_ns[gpu][i]);
		}
	}
	world.frozen = false;
	return next_ns;
}

static void pass_to_next_step(uint64_t next_ns)
{
	next_ns = MIN(next_ns, simulated_time_next_timer_ns());
	if (world_is_readable(sampler.listener))
		next_ns = 0;
	pass_until(MAX(next_ns, monotonic_ns() + WORLD_STEP_NS));
}

void world_run(uint64_t ns)
{
	for (uint64_t end_ns = monotonic_ns() + ns; monotonic_ns() < end_ns;) {
		uint64_t next_ns = step_sampler();

		if (world.on_turn)
			world.on_turn();
		pass_to_next_step(MIN(next_ns, end_ns));
	}
}

int __wrap_poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
	if (world.frozen || timeout_ms <= 0 || !world.board.state)
		return __real_poll(fds, count, timeout_ms);
	for (uint64_t end_ns = monotonic_ns() + (uint64_t)timeout_ms * NS_PER_MS;;) {
		uint64_t next_ns = step_sampler();
		int ready = __real_poll(fds, count, 0);

		pass_to_next_step(ready ? 0 : MIN(next_ns, end_ns));
		if (ready || monotonic_ns() >= end_ns)
			return ready;
	}
}
