/* A settled summary, for people and for programs. */
#pragma once

#include "cli/document.h"
#include "cli/summary/summary.h"

#define SUMMARY_DEVICE_WIDE "Figures are device-wide: they include every process.\n"

/* `subject` is the command or the file that was measured. */
void summary_print(FILE *out, const struct summary *summary, const char *subject);

void summary_print_comparison(FILE *out, struct summary *const summaries[2], char *const names[2]);

/* Writes the members of an object that the caller opens and closes. */
void summary_write_json(struct document *document, const struct summary *summary);

/* The parts of summary_print(). */
void summary_print_gaps(FILE *out, const struct summary_gpu *gpu, const char *prefix);
void summary_print_application(FILE *out, const struct summary *summary);
void summary_print_rest(FILE *out, size_t count, size_t shown);
