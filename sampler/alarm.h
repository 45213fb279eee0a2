/*
 * The sleep of a source's thread: until an absolute deadline, or until another thread rings.
 *
 * A plain sleep programs the CPU's timer twice a period: when it starts, and again in the interrupt
 * that ends it. Here two periodic timers take turns, so the next deadline is always queued already
 * and only the interrupt programs anything. In a virtual machine that is dear.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#define NEVER UINT64_MAX

struct alarm {
	pthread_mutex_t lock; /* for setting the timers */
	atomic_bool rung;
	int fds[2];

	/* The sleeper alone uses these. */
	uint64_t expiry_ns[2];
	uint64_t interval_ns; /* of both timers; 0 unless they are taking turns */
	uint64_t deadline_ns;
	uint64_t step_ns; /* between the last two deadlines */
};

/*
 * Asks for short turns on the CPU, for this thread and those that it starts. From Linux 6.12 that
 * lets a wake-up go ahead of a busy program, with no larger share and no privilege.
 */
void alarm_ask_for_short_turns(void);

int alarm_open(struct alarm *alarm);
void alarm_close(struct alarm *alarm);

/* The deadline is CLOCK_MONOTONIC, or NEVER. At a steady pace this is one system call. */
void alarm_sleep(struct alarm *alarm, uint64_t deadline_ns);

/* Ends the present sleep, or else the next. */
void alarm_ring(struct alarm *alarm);
