#include "trace/preload/contexts.h"

#include "base/array.h"
#include "trace/preload/hooks.h"

#include <pthread.h>

struct timed_context {
	const void *display;
	const void *context;
	struct gpuring_frames *frames;
	unsigned borrowers;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct timed_context *contexts;
static size_t context_count;

static const void *get_current_context(void)
{
	static _Atomic gpuring_gl_function found;

	if (!found)
		found = hooks_load_real("eglGetCurrentContext");

	void *(*get_current)(void) = (void *(*)(void))found;
	return get_current ? get_current() : nullptr;
}

static struct timed_context *find_or_add(const void *context, const void *display)
{
	for (size_t i = 0; i < context_count; i++)
		if (contexts[i].context == context)
			return &contexts[i];

	struct timed_context *grown =
		display ? array_grow(contexts, context_count, sizeof(*contexts)) : nullptr;
	if (!grown)
		return nullptr;
	contexts = grown;
	grown[context_count] = (struct timed_context){ .display = display, .context = context };
	if (gpuring_frames_open(hooks_load_real, false, &grown[context_count].frames) < 0)
		return nullptr;
	return &grown[context_count++];
}

struct gpuring_frames *contexts_borrow_timer(void *display_if_new)
{
	const void *context = get_current_context();
	struct gpuring_frames *frames = nullptr;

	if (!context)
		return nullptr;
	pthread_mutex_lock(&lock);
	struct timed_context *timed = find_or_add(context, display_if_new);
	if (timed) {
		timed->borrowers++;
		frames = timed->frames;
	}
	pthread_mutex_unlock(&lock);
	return frames;
}

void contexts_return_timer(const struct gpuring_frames *frames)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < context_count; i++)
		contexts[i].borrowers -= contexts[i].frames == frames;
	pthread_mutex_unlock(&lock);
}

static void close_timer(struct timed_context *timed, const void *current)
{
	if (timed->borrowers)
		return;
	gpuring_frames_close(timed->frames, timed->context == current);
	*timed = contexts[--context_count];
}

void contexts_forget(const void *display, const void *context)
{
	const void *current = get_current_context();

	pthread_mutex_lock(&lock);
	for (size_t i = context_count; i-- > 0;)
		if (contexts[i].display == display && (!context || contexts[i].context == context))
			close_timer(&contexts[i], current);
	pthread_mutex_unlock(&lock);
}

/* The driver may be half gone by now, so the last frames go out without a GL call. */
[[gnu::destructor]]
static void report_last_frames(void)
{
	if (pthread_mutex_trylock(&lock) != 0)
		return;
	for (size_t i = context_count; i-- > 0;)
		close_timer(&contexts[i], nullptr);
	pthread_mutex_unlock(&lock);
}
