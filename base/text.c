#include "base/text.h"

#include <string.h>

uint32_t text_next(const char **text)
{
	static const uint32_t smallest[] = { 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)(*text)++;

	if (bytes[0] < 0x80)
		return bytes[0];
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return TEXT_REPLACEMENT;

	unsigned more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
	uint32_t character = bytes[0] & (0x3fU >> more);
	for (unsigned i = 1; i <= more; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return TEXT_REPLACEMENT;
		character = character << 6 | (bytes[i] & 0x3fU);
	}
	if (character < smallest[more] || character > 0x10ffff || (character >> 11) == 0x1b)
		return TEXT_REPLACEMENT;
	*text += more;
	return character;
}

bool text_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

void text_printable(char *out, size_t out_bytes, const char *text)
{
	size_t used = 0;

	while (*text) {
		const char *start = text;
		uint32_t character = text_next(&text);
		bool replace = character == TEXT_REPLACEMENT || text_is_control(character);
		size_t length = replace ? 1 : (size_t)(text - start);

		if (used + length >= out_bytes)
			break;
		memcpy(out + used, replace ? "?" : start, length);
		used += length;
	}
	out[used] = '\0';
}

void text_copy(char *out, size_t out_bytes, const char *text)
{
	size_t length = strnlen(text, out_bytes - 1);

	memcpy(out, text, length);
	memset(out + length, 0, out_bytes - length);
}

const char *text_take_word(char *word, size_t word_bytes, const char *text, const char *ends)
{
	size_t length = strcspn(text, ends);

	text_copy(word, length < word_bytes ? length + 1 : word_bytes, text);
	return text + length + strspn(text + length, " ");
}
