/*
 * Every atomic access and fence on a ring. Slot `n` is written between slots_begin() and
 * slots_publish(). A reader copies it with slots_load(), and may use the copy only if
 * slots_intact() then holds.
 */
#pragma once

#include "ring/ring.h"

static inline uint64_t *slots_at(const struct ring *ring, uint32_t n)
{
	return ring->slots + (size_t)(n & (ring->slot_count - 1)) * ring->slot_words;
}

/* 32-bit ARM does a 64-bit atomic with an exclusive pair, which a read-only page may refuse. */
#if UINTPTR_MAX > UINT32_MAX
static inline void slots_store(uint64_t *word, uint64_t value)
{
	_Atomic uint64_t *whole = (_Atomic uint64_t *)word;

	atomic_store_explicit(whole, value, memory_order_relaxed);
}

static inline uint64_t slots_load(const uint64_t *word)
{
	return atomic_load_explicit((const _Atomic uint64_t *)word, memory_order_relaxed);
}
#else
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low half comes first");

static inline void slots_store(uint64_t *word, uint64_t value)
{
	_Atomic uint32_t *half = (_Atomic uint32_t *)word;

	atomic_store_explicit(&half[0], (uint32_t)value, memory_order_relaxed);
	atomic_store_explicit(&half[1], (uint32_t)(value >> 32), memory_order_relaxed);
}

static inline uint64_t slots_load(const uint64_t *word)
{
	const _Atomic uint32_t *half = (const _Atomic uint32_t *)word;

	return atomic_load_explicit(&half[0], memory_order_relaxed) |
	       (uint64_t)atomic_load_explicit(&half[1], memory_order_relaxed) << 32;
}
#endif

static inline uint64_t *slots_begin(const struct ring *ring, uint32_t n)
{
	/* Pairs with slots_intact(): who sees a word of slot n also sees head reach n. */
	atomic_thread_fence(memory_order_release);
	return slots_at(ring, n);
}

static inline void slots_publish(const struct ring *ring, uint32_t n)
{
	/* Pairs with slots_head(): who sees head pass n sees all of slot n. */
	atomic_store_explicit(&ring->header->head, n + 1, memory_order_release);
}

static inline uint32_t slots_head(const struct ring *ring)
{
	return atomic_load_explicit(&ring->header->head, memory_order_acquire);
}

/* Whether slot n was left alone until the loads before this call were done. */
static inline bool slots_intact(const struct ring *ring, uint32_t n)
{
	/* Pairs with slots_begin(). */
	atomic_thread_fence(memory_order_acquire);
	return atomic_load_explicit(&ring->header->head, memory_order_relaxed) - n <
	       ring->slot_count;
}
