/* Keeps a daemon from holding on to what it freed. Only glibc needs telling, or can be told. */
#pragma once

/* Or each thread gets a heap of its own. */
void heap_share_between_threads(void);

/* Gives back the free pages between the blocks in use. */
void heap_trim(void);
