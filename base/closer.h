/*
 * Closes what another program had a hand in. The last close() of a lingering socket or a terminal
 * waits, as does every close() of a FUSE file, and so does that of a socket that has one queued.
 */
#pragma once

/* On a thread of its own, which ends with it. */
void closer_close(int fd);

/* On this thread, with every wait that a signal can end cut short. It takes over SIGURG. */
void closer_close_now(int fd);

/* Whether so many are still being closed that no more should be taken in. */
bool closer_is_busy(void);
