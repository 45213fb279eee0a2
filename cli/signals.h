/* gpuring takes its signals through a descriptor; the programs that it starts must not notice. */
#pragma once

struct stop_request {
	int signal;	/* 0 if nobody asked to stop */
	bool is_ctrl_c; /* which the whole foreground group gets, unlike a hang-up */
};

/* Returns a descriptor that a request to stop, or a child's exit, makes readable. */
int signals_open(void);

/* Clears the descriptor. */
struct stop_request signals_read(int fd);

/* Between these, a request to stop ends the process, as it would any other. */
void signals_unblock(void);
void signals_block(void);

/* In a child: puts back the mask and dispositions that gpuring started with. */
void signals_restore(void);
