#include "trace/process.h"

#include "base/clock.h"
#include "exporter/collector/collector.h"
#include "trace/link.h"
#include "trace/switches.h"
#include "trace/trace_file.h"
#include "trace/writer.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>

#define FILE_VARIABLE "GPURING_TRACE_FILE"
#define UPDATE_NS (10 * NS_PER_MS)

_Atomic uint32_t process_session;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint32_t connection;
static _Atomic uint32_t updated_in_period;
static uint32_t sessions;
static int always_instrumented;
static const char *socket_path;
static bool has_file;

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
	pthread_mutex_unlock(&lock);
}

/* A program that runs with more rights than its caller must not obey the caller's variables. */
static const char *get_variable(const char *name)
{
	const char *value = getauxval(AT_SECURE) ? nullptr : getenv(name);

	return value && value[0] ? value : nullptr;
}

static void apply_switches(void)
{
	switches_apply(process_session || always_instrumented);
}

static void follow_link(void)
{
	uint32_t wanted = link_get_tracing_connection();

	if (atomic_exchange(&connection, wanted) == wanted || has_file)
		return;
	process_session = wanted ? ++sessions : 0;
	apply_switches();
}

static void update_link(void)
{
	int caller_errno = errno;

	link_update(socket_path, boottime_ns());
	follow_link();
	errno = caller_errno;
}

/* The collector takes the pid from the socket, so a child needs a connection of its own. */
static void restart_in_child(void)
{
	writer_forget();
	trace_file_forget();
	link_close();
	/* Its tracepoints stay as they are until it connects, and the parent's work is left out. */
	updated_in_period = 0;
	if (process_session)
		process_session = ++sessions;
	drop_lock();
}

static int send_locked(enum wire_message message, int fd)
{
	take_lock();
	int error = link_send(message, fd);
	drop_lock();
	return error;
}

static void set_up(void)
{
	const char *path = get_variable(COLLECTOR_VARIABLE);
	const char *file = get_variable(FILE_VARIABLE);
	const char *copy = path ? strdup(path) : COLLECTOR_DEFAULT_SOCKET;

	socket_path = copy ? copy : "";
	writer_set_up(send_locked);
	has_file = file && trace_file_open(file) == 0;
	if (has_file)
		process_session = ++sessions;
	pthread_atfork(take_lock, drop_lock, restart_in_child);
}

void process_join(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_up);
	take_lock();
	update_link();
	apply_switches();
	if (process_session)
		switches_report_unknown();
	drop_lock();
}

void process_add_always_instrumented(int change)
{
	take_lock();
	always_instrumented += change;
	apply_switches();
	drop_lock();
}

uint32_t process_update(void)
{
	uint32_t period = (uint32_t)(clock_ns(CLOCK_MONOTONIC_COARSE) / UPDATE_NS);

	if (atomic_load_explicit(&updated_in_period, memory_order_relaxed) != period) {
		take_lock();
		update_link();
		updated_in_period = period;
		drop_lock();
	}
	return process_session;
}

void process_emit(const struct record *record)
{
	uint32_t current = atomic_load_explicit(&connection, memory_order_relaxed);

	if (__builtin_expect(has_file, false))
		trace_file_put(record);
	if (current)
		writer_put(current, record);
}

void process_flush(void)
{
	if (has_file)
		trace_file_flush();
}

void process_emit_loss(struct record_piece track, struct record_piece cause, uint64_t count)
{
	if (count)
		process_emit(&(struct record){
			.head = { .ts_ns = boottime_ns(), .kind = EVENT_LOSS },
			.track = track,
			.groups = { { cause, { &count, 1 } } },
		});
}

void gpuring_tracepoint_register(struct gpuring_tracepoint *tracepoint)
{
	take_lock();
	switches_add(tracepoint, process_session || always_instrumented);
	drop_lock();
}

void gpuring_tracepoint_unregister(struct gpuring_tracepoint *tracepoint)
{
	take_lock();
	switches_remove(tracepoint);
	drop_lock();
}
