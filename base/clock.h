#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1'000'000)
#define NS_PER_S UINT64_C(1'000'000'000)

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

/* The clock of every timestamp. */
static inline uint64_t boottime_ns(void)
{
	return clock_ns(CLOCK_BOOTTIME);
}

static inline struct timespec timespec_from_ns(uint64_t ns)
{
	return (struct timespec){ .tv_sec = (time_t)(ns / NS_PER_S),
				  .tv_nsec = (long)(ns % NS_PER_S) };
}

/* For poll(): milliseconds until a CLOCK_BOOTTIME deadline, rounded up; 0 once it has passed. */
static inline int ms_until(uint64_t deadline_ns)
{
	uint64_t now_ns = boottime_ns();
	uint64_t ms = deadline_ns > now_ns ? (deadline_ns - now_ns - 1) / NS_PER_MS + 1 : 0;

	return ms > INT32_MAX ? INT32_MAX : (int)ms;
}
