#include "trace/gl_timer.h"

#include "base/log.h"
#include "base/text.h"

#include <stdatomic.h>
#include <string.h>

#define EXTENSION "GL_EXT_disjoint_timer_query"
#define GL_VERSION 0x1F02
#define GL_EXTENSIONS 0x1F03
#define GL_QUERY_COUNTER_BITS_EXT 0x8864
#define GL_CURRENT_QUERY_EXT 0x8865
#define GL_QUERY_RESULT_EXT 0x8866
#define GL_QUERY_RESULT_AVAILABLE_EXT 0x8867
#define GL_TIMESTAMP_EXT 0x8E28

#define LOAD(timer, member, name)                                                                  \
	((timer)->gl.member = (typeof((timer)->gl.member))(timer)->load(name))

static void give_up(struct gl_timer *timer, const char *reason)
{
	static atomic_bool reported;

	timer->method = GL_TIMER_MISSING;
	if (!atomic_exchange(&reported, true))
		log_info("frames have no GPU time: %s", reason);
}

static bool has_word(const char *list, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = list; at && (at = strstr(at, word)); at += length)
		if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

static bool has_extension(const struct gl_timer *timer)
{
	const char *(*get_string)(uint32_t) = (const char *(*)(uint32_t))timer->load("glGetString");
	const char *version = get_string ? get_string(GL_VERSION) : nullptr;

	/* Asking a desktop core context for its extensions this way is an error. */
	return version && text_starts_with(version, "OpenGL ES") &&
	       has_word(get_string(GL_EXTENSIONS), EXTENSION);
}

static bool load_functions(struct gl_timer *timer)
{
	return LOAD(timer, get_integer, "glGetIntegerv") &&
	       LOAD(timer, generate, "glGenQueriesEXT") &&
	       LOAD(timer, destroy, "glDeleteQueriesEXT") &&
	       LOAD(timer, begin, "glBeginQueryEXT") && LOAD(timer, end, "glEndQueryEXT") &&
	       LOAD(timer, stamp, "glQueryCounterEXT") &&
	       LOAD(timer, get_target, "glGetQueryivEXT") &&
	       LOAD(timer, get_flag, "glGetQueryObjectuivEXT") &&
	       LOAD(timer, get_result, "glGetQueryObjectui64vEXT");
}

static int ask_target(const struct gl_timer *timer, uint32_t target, uint32_t name)
{
	int value = 0;

	timer->gl.get_target(target, name, &value);
	return value;
}

static void choose_method(struct gl_timer *timer)
{
	if (!timer->shared && ask_target(timer, GL_TIME_ELAPSED_EXT, GL_QUERY_COUNTER_BITS_EXT))
		timer->method = GL_TIMER_ELAPSED;
	else if (timer->timestamp_bits)
		timer->method = GL_TIMER_TIMESTAMPS;
	else
		give_up(timer, "the driver has no timestamps, and no other timer query is free");
}

bool gl_timer_is_usable(struct gl_timer *timer)
{
	if (timer->method != GL_TIMER_UNTRIED)
		return timer->method != GL_TIMER_MISSING;
	if (!has_extension(timer) || !load_functions(timer)) {
		give_up(timer, "this context lacks " EXTENSION);
		return false;
	}
	timer->timestamp_bits = ask_target(timer, GL_TIMESTAMP_EXT, GL_QUERY_COUNTER_BITS_EXT);
	timer->gl.generate(GL_TIMER_SLOTS, timer->elapsed_queries);
	timer->gl.generate(2 * GL_TIMER_SLOTS, timer->timestamp_queries);
	choose_method(timer);
	return timer->method != GL_TIMER_MISSING;
}

void gl_timer_begin(struct gl_timer *timer, size_t slot)
{
	if (timer->method == GL_TIMER_ELAPSED &&
	    ask_target(timer, GL_TIME_ELAPSED_EXT, GL_CURRENT_QUERY_EXT))
		gl_timer_share(timer);
	timer->used_timestamps[slot] = timer->method == GL_TIMER_TIMESTAMPS;
	timer->running = timer->method != GL_TIMER_MISSING;
	if (timer->method == GL_TIMER_ELAPSED)
		timer->gl.begin(GL_TIME_ELAPSED_EXT, timer->elapsed_queries[slot]);
	else if (timer->method == GL_TIMER_TIMESTAMPS)
		timer->gl.stamp(timer->timestamp_queries[2 * slot], GL_TIMESTAMP_EXT);
}

bool gl_timer_end(struct gl_timer *timer, size_t slot)
{
	if (!timer->running)
		return false;
	timer->running = false;
	if (timer->method == GL_TIMER_ELAPSED)
		timer->gl.end(GL_TIME_ELAPSED_EXT);
	else
		timer->gl.stamp(timer->timestamp_queries[2 * slot + 1], GL_TIMESTAMP_EXT);
	return true;
}

bool gl_timer_poll(struct gl_timer *timer, size_t slot, uint64_t *gpu_ns)
{
	bool timestamps = timer->used_timestamps[slot];
	uint32_t last =
		timestamps ? timer->timestamp_queries[2 * slot + 1] : timer->elapsed_queries[slot];
	uint32_t available = 0;

	timer->gl.get_flag(last, GL_QUERY_RESULT_AVAILABLE_EXT, &available);
	if (!available)
		return false;
	timer->gl.get_result(last, GL_QUERY_RESULT_EXT, gpu_ns);
	if (timestamps) {
		uint64_t begin_ns = 0;

		/* Queries of one target finish in order, so this one is ready too. */
		timer->gl.get_result(timer->timestamp_queries[2 * slot], GL_QUERY_RESULT_EXT,
				     &begin_ns);
		*gpu_ns -= begin_ns;
		if (timer->timestamp_bits < 64)
			*gpu_ns &= (UINT64_C(1) << timer->timestamp_bits) - 1;
	}
	return true;
}

bool gl_timer_take_disjoint(struct gl_timer *timer)
{
	int disjoint = 0;

	if (timer->gl.get_integer || LOAD(timer, get_integer, "glGetIntegerv"))
		timer->gl.get_integer(GL_GPU_DISJOINT_EXT, &disjoint);
	return disjoint;
}

void gl_timer_share(struct gl_timer *timer)
{
	timer->shared = true;
	if (timer->method != GL_TIMER_ELAPSED)
		return;
	gl_timer_end(timer, 0);
	choose_method(timer);
}

void gl_timer_delete_queries(struct gl_timer *timer)
{
	if (!timer->elapsed_queries[0])
		return;
	if (timer->method == GL_TIMER_ELAPSED)
		gl_timer_end(timer, 0);
	timer->gl.destroy(GL_TIMER_SLOTS, timer->elapsed_queries);
	timer->gl.destroy(2 * GL_TIMER_SLOTS, timer->timestamp_queries);
}
