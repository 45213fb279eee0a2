/* The flags that `record` and `stat` share. */
#pragma once

#include "cli/connection.h"
#include "exporter/session.h"

enum {
	RUN_FLAG_FRAMES = CONNECTION_FLAG_END,
	RUN_FLAG_THREADS,
	RUN_FLAG_PID,
	RUN_FLAG_TID,
	RUN_FLAG_END,
};

#define RUN_LETTERS "o:fc:d:p:h"

/* clang-format off */
#define RUN_FLAGS \
	{ "output", required_argument, nullptr, 'o' }, \
	{ "force", no_argument, nullptr, 'f' }, \
	{ "counters", required_argument, nullptr, 'c' }, \
	{ "duration", required_argument, nullptr, 'd' }, \
	{ "period", required_argument, nullptr, 'p' }, \
	{ "frames", no_argument, nullptr, RUN_FLAG_FRAMES }, \
	{ "threads", no_argument, nullptr, RUN_FLAG_THREADS }, \
	{ "pid", required_argument, nullptr, RUN_FLAG_PID }, \
	{ "tid", required_argument, nullptr, RUN_FLAG_TID }, \
	CONNECTION_FLAGS
/* clang-format on */

#define RUN_HELP                                                                                   \
	"  -d, --duration TIME   stop after TIME, such as 10s, and end COMMAND\n"                  \
	"                        (default: when COMMAND ends, or at Ctrl-C)\n"                     \
	"  -c, --counters GLOBS  what to measure, from 'gpuring list': '*' is everything,\n"       \
	"                        'default,L2_*' adds to the default (default: metrics,\n"          \
	"                        clock, heat and processes)\n"                                     \
	"      --frames          time the frames of COMMAND, an unmodified EGL program\n"          \
	"      --threads         count cycles and instructions for COMMAND's threads\n"            \
	"      --pid PID         the same for a running process, until it ends\n"                  \
	"      --tid TID         the same for one running thread\n"

struct run_options {
	struct connection_options connection;
	struct session_options session; /* its period is 0 unless given */
	const char *path;		/* of the output, or NULL */
	bool force;
	uint64_t duration_ns;
	bool frames;
	bool threads;
	pid_t pid;
	pid_t tid;
	char **command;	    /* or NULL */
	bool writes_stdout; /* so the command must not */
};

/* Takes one of the flags above with its `optarg`. False for wrong usage, which is logged. */
bool run_take_flag(struct run_options *options, int flag);

/* Takes what follows the flags as the command, and checks the options against each other. */
bool run_take_command(struct run_options *options, char **operands);
