#include "base/log.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

#ifdef __ANDROID__
#include <android/log.h>
#endif

static const char *program = "gpuring";

void log_set_program(const char *name)
{
	program = name;
}

[[gnu::format(printf, 2, 0)]]
static void log_line([[maybe_unused]] bool failure, const char *format, va_list arguments)
{
	char raw[1024];
	char line[sizeof(raw)];

	vsnprintf(raw, sizeof(raw), format, arguments);
	text_printable(line, sizeof(line), raw);
	fprintf(stderr, "%s: %s\n", program, line);
#ifdef __ANDROID__
	__android_log_write(failure ? ANDROID_LOG_ERROR : ANDROID_LOG_INFO, program, line);
#endif
}

void log_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_line(true, format, arguments);
	va_end(arguments);
}

void log_info(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_line(false, format, arguments);
	va_end(arguments);
}
