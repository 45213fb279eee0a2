/* Confines the process that clients can reach. */
#pragma once

/*
 * Leaves root, keeps no capability, and allows only the system calls that sampling needs: no
 * opening for writing, no new socket, program or process, and no ioctl but DRM's.
 */
int sandbox_enter(void);
