/* The checks that concern no one GPU. */
#include "cli/doctor/checkup.h"

#include "base/socket.h"
#include "cli/commands.h"
#include "cli/threads/threads.h"
#include "exporter/traced/trust.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void check_no_gpu(struct checkup *checkup)
{
	char fix[256];

	snprintf(fix, sizeof(fix),
		 "load the GPU's driver (panfrost, panthor, msm, v3d) and look in dmesg; give a "
		 "container /dev/dri%s",
		 extras.create_board ? "; or try 'gpuring doctor --simulate rk3399'" : "");
	checkup_begin_system(checkup, "GPUs");
	checkup_add(checkup, "gpu", HEALTH_FAILED,
		    "none found: /dev/dri has no GPU's render node, and no vendor driver is loaded",
		    fix);
}

void check_traced(struct checkup *checkup)
{
	const char *path = trust_traced_socket();
	int fd = socket_connect(path, SOCK_STREAM | SOCK_NONBLOCK);
	char detail[512];

	if (fd >= 0) {
		close(fd);
		snprintf(detail, sizeof(detail),
			 "listens at %s; 'gpuring-exporter --format traced' "
			 "adds the GPU to its traces",
			 path);
		checkup_add(checkup, "traced", HEALTH_OK, detail, "");
		return;
	}
	snprintf(detail, sizeof(detail),
		 "cannot reach %s (%s); only system-wide Perfetto traces need it", path,
		 strerror(-fd));
	checkup_add(checkup, "traced", HEALTH_ABSENT, detail,
		    fd == -EACCES ? "join the group that owns that socket"
				  : "start Perfetto's traced, or set PERFETTO_PRODUCER_SOCK_NAME");
}

void check_perf_event(struct checkup *checkup)
{
	struct threads_support support;
	char detail[sizeof(support.detail) + 32];

	threads_check(&support);
	snprintf(detail, sizeof(detail), "for --threads: %s", support.detail);
	checkup_add(checkup, "perf_event",
		    support.error      ? HEALTH_ABSENT
		    : support.complete ? HEALTH_OK
				       : HEALTH_PARTIAL,
		    detail, support.remedy);
}
