/* A frame timer for each EGL context that has presented a frame. */
#pragma once

#include "trace/gpuring-trace.h"

/* The timer of the current context, or NULL. Given a display, it is made if need be. */
struct gpuring_frames *contexts_borrow_timer(void *display_if_new);
void contexts_return_timer(const struct gpuring_frames *frames);

/* Closes the timer of `context`, or if that is NULL those of all the display's contexts. */
void contexts_forget(const void *display, const void *context);
