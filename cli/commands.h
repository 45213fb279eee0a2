/* The subcommands, and the parts that only a full build has. */
#pragma once

#include <stdio.h>

struct gpuring_list;

/* Each takes the arguments from its own name on, and returns the exit status. */
int doctor_main(int argc, char **argv);
int list_main(int argc, char **argv);
int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int top_main(int argc, char **argv);

/* Each is NULL in a minimal build. The last three log why they fail. */
struct extras {
	int (*top)(int argc, char **argv);
	int (*report)(int argc, char **argv);
	void (*list_boards)(FILE *out);
	int (*create_board)(const char *spec, const char *folder);
	int (*export_board)(const char *folder);
	int (*capture_bundle)(const struct gpuring_list *list, const char *path);
};

extern const struct extras extras;

/* Logs that this build lacks a flag or a subcommand, and returns the exit status. */
int extras_refuse(const char *what);
