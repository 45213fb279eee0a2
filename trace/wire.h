/*
 * What an application and a collector share. The application connects, assumes that it is to trace
 * until told otherwise, and sends one ring for each thread that has events.
 */
#pragma once

#include <stdint.h>

/* Every message is one byte. */
enum wire_message {
	WIRE_RING = 'r', /* from the application, with the ring's descriptor */
	WIRE_WAKE = 'w', /* from the application: a ring is filling up */
	WIRE_START = '1',
	WIRE_STOP = '0',
};

#define WIRE_VERSION 1
#define WIRE_SLOT_WORDS 16
#define WIRE_SLOT_COUNT 8192
#define WIRE_SLOT_RECORD_WORDS (WIRE_SLOT_WORDS - 1)
#define WIRE_PROCESS_BYTES 16

/* A ring's description. */
struct wire_thread {
	uint32_t version;
	int32_t tid;
	char process[WIRE_PROCESS_BYTES];
};

/* The first word of each slot, so that a reader can find its footing anywhere. */
struct wire_mark {
	uint32_t sequence; /* of the record, from 0 */
	uint16_t words;	   /* of the whole record; 0 says that the thread has ended */
	uint16_t part;	   /* which of the record's slots this is, from 0 */
};

static inline uint64_t wire_mark_pack(struct wire_mark mark)
{
	return mark.sequence | (uint64_t)mark.words << 32 | (uint64_t)mark.part << 48;
}

static inline struct wire_mark wire_mark_unpack(uint64_t word)
{
	return (struct wire_mark){ (uint32_t)word, (uint16_t)(word >> 32), (uint16_t)(word >> 48) };
}
