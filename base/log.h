/* One line on standard error (and in logcat on Android), with outside text made harmless. */
#pragma once

/* The name that begins each line. */
void log_set_program(const char *name);

[[gnu::format(printf, 1, 2)]]
void log_error(const char *format, ...);
[[gnu::format(printf, 1, 2)]]
void log_info(const char *format, ...);
