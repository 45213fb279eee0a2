#include "sampler/sandbox.h"

#include "base/array.h"
#include "base/service.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOBODY 65534
#define DRM_IOCTL_TYPE ('d' << 8)

#if defined(__aarch64__)
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#elif defined(__arm__)
#define NATIVE_ARCH AUDIT_ARCH_ARM
#elif defined(__x86_64__)
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#elif defined(__i386__)
#define NATIVE_ARCH AUDIT_ARCH_I386
#elif defined(__riscv) && __riscv_xlen == 64
#define NATIVE_ARCH AUDIT_ARCH_RISCV64
#endif

/* Written out, since a vendor daemon on Android has no libseccomp. */
#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define SKIP_UNLESS(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define PASS BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define FAIL(error) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))
#define ALLOW(call) SKIP_UNLESS(SYS_##call, 1), PASS
#define REQUIRE(mask, value)                                                                       \
	BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask), SKIP_UNLESS(value, 1), PASS, FAIL(EPERM)
#define ALLOW_IF(call, argument, mask, value)                                                      \
	SKIP_UNLESS(SYS_##call, 5), LOAD(args[argument]), REQUIRE(mask, value)
#define WRITING (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)

static const struct sock_filter rules[] = {
	LOAD(arch),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NATIVE_ARCH, 1, 0),
	FAIL(ENOSYS),
	LOAD(nr),
	/* clang-format off */
	/* DRM's ioctls, and the harmless one that stands for them on a simulated board. */
	SKIP_UNLESS(SYS_ioctl, 7), LOAD(args[1]), SKIP_UNLESS(FIONREAD, 1), PASS,
	REQUIRE(0xff00, DRM_IOCTL_TYPE),
	ALLOW_IF(openat, 2, WRITING, O_RDONLY),
	ALLOW_IF(clone, 0, CLONE_THREAD, CLONE_THREAD),
	ALLOW_IF(mprotect, 2, PROT_EXEC, 0),
	ALLOW(futex), ALLOW(clock_gettime), ALLOW(clock_nanosleep), ALLOW(nanosleep),
	ALLOW(sched_yield), ALLOW(ppoll), ALLOW(timerfd_create), ALLOW(timerfd_settime),
	ALLOW(timer_create), ALLOW(timer_settime), ALLOW(timer_delete),
	ALLOW(read), ALLOW(pread64), ALLOW(write), ALLOW(writev), ALLOW(lseek), ALLOW(close),
	ALLOW(fcntl), ALLOW(fstat), ALLOW(statx), ALLOW(faccessat), ALLOW(readlinkat),
	ALLOW(getdents64), ALLOW(memfd_create), ALLOW(ftruncate),
	ALLOW_IF(fchmod, 1, UINT32_MAX, S_IRUSR),
	ALLOW(accept4), ALLOW(recvmsg), ALLOW(sendmsg), ALLOW(sendto), ALLOW(shutdown),
	ALLOW(epoll_create1), ALLOW(epoll_ctl), ALLOW(epoll_pwait),
	ALLOW(brk), ALLOW(munmap), ALLOW(mremap), ALLOW(madvise), ALLOW(getrandom),
	ALLOW(rt_sigaction), ALLOW(rt_sigprocmask), ALLOW(rt_sigreturn), ALLOW(sigaltstack),
	ALLOW(restart_syscall), ALLOW(set_robust_list), ALLOW(set_tid_address), ALLOW(rseq),
	ALLOW(sched_getaffinity), ALLOW(getpid), ALLOW(getppid), ALLOW(gettid), ALLOW(uname),
	ALLOW(wait4), ALLOW(exit), ALLOW(exit_group),
#ifdef SYS_open
	ALLOW_IF(open, 1, WRITING, O_RDONLY),
	ALLOW(stat), ALLOW(lstat), ALLOW(access), ALLOW(readlink), ALLOW(poll), ALLOW(epoll_wait),
#endif
#ifdef SYS_mmap2
	ALLOW_IF(mmap2, 2, PROT_EXEC, 0),
	ALLOW(futex_time64), ALLOW(clock_gettime64), ALLOW(clock_nanosleep_time64),
	ALLOW(ppoll_time64), ALLOW(timerfd_settime64), ALLOW(_llseek), ALLOW(fcntl64),
	ALLOW(stat64), ALLOW(lstat64), ALLOW(fstat64), ALLOW(fstatat64), ALLOW(ftruncate64),
	ALLOW(timer_settime64), ALLOW(sigreturn), ALLOW(geteuid32), ALLOW(getuid32),
#else
	ALLOW_IF(mmap, 2, PROT_EXEC, 0),
	ALLOW(newfstatat), ALLOW(geteuid), ALLOW(getuid),
#endif
#ifdef __arm__
	ALLOW(send),
#endif
	/* clang-format on */
	/* As if the kernel lacked it, so that the C library tries the older call. */
	FAIL(ENOSYS),
};

/* Root without capabilities still owns most files. */
static int leave_root(void)
{
	if (setgroups(0, nullptr) || setresgid(NOBODY, NOBODY, NOBODY) ||
	    setresuid(NOBODY, NOBODY, NOBODY))
		return -errno;
	return 0;
}

int sandbox_enter(void)
{
	const struct sock_fprog filter = { ARRAY_SIZE(rules), (struct sock_filter *)rules };
	int error = geteuid() == 0 ? leave_root() : 0;

	if (!error)
		error = service_drop_capabilities(0);
	if (!error && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0))
		error = -errno;
	return error;
}
