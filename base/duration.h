/* Durations as people type and read them: "100us", "1.5s", "10m". */
#pragma once

#include <stdint.h>

/* Takes a positive number and one of ns, us, ms, s, m, h. Else logs why, naming `what`. */
[[nodiscard]] int duration_parse(const char *what, const char *text, uint64_t *ns);

struct duration_text {
	char text[24];
};

struct duration_text duration_format(uint64_t ns);
