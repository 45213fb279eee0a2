/* Text from outside: process names, file contents, arguments. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TEXT_REPLACEMENT 0xfffd
#define TEXT_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Decodes one character and steps over it. A byte that is not UTF-8 gives TEXT_REPLACEMENT. */
uint32_t text_next(const char **text);

/* Whether a terminal would act on the character, or reorder text around it. */
bool text_is_control(uint32_t character);

/* Copies as much as fits, with '?' for each control character and each byte that is not UTF-8. */
void text_printable(char *out, size_t out_bytes, const char *text);

/* Copies as much as fits, and zeroes the rest. */
void text_copy(char *out, size_t out_bytes, const char *text);

/* Copies `text` up to one of `ends`, as much as fits. Returns what follows that and any spaces. */
const char *text_take_word(char *word, size_t word_bytes, const char *text, const char *ends);

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return __builtin_strncmp(text, prefix, __builtin_strlen(prefix)) == 0;
}
