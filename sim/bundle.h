/* Bundles: a board's facts and a few samples as JSON, to be replayed. See docs/simulator.md. */
#pragma once

#define BUNDLE_TYPE "gpuring-bundle"
#define BUNDLE_FORMAT 1

struct gpuring_list;

/*
 * Samples every GPU of `list` for about half a second, and writes the new file `path`. Needs no
 * more than access to the sampler. Logs its failures, and then leaves no file.
 */
int bundle_capture(const struct gpuring_list *list, const char *path);
