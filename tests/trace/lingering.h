/* Loopback sockets whose last close() waits for an hour, because nobody reads what they sent. */
#pragma once

/* Skips the test if there is no loopback interface. Closing the listener ends the waits. */
int lingering_listen(void);

int lingering_connect(int listener);
