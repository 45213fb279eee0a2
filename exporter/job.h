/* What gpuring-exporter was asked to do, by flags and by the file. */
#pragma once

#include "config/config.h"

struct job {
	struct config config;
	uint64_t duration_ns; /* 0 runs until a signal */
	bool force;
	bool events_optional; /* only the file names the socket, so the service may hold it */
};

/* Fills a zeroed job. Returns true if it is to run; else `status` is what to exit with. */
bool job_parse(struct job *job, int argc, char *argv[], int *status);

/* For the settings where "" means "not given". */
static inline const char *job_text_or(const char *text, const char *otherwise)
{
	return text[0] ? text : otherwise;
}
