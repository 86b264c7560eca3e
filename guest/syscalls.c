// SPDX-License-Identifier: MIT OR GPL-2.0
/* Which system calls a process can be reset after. A call that is not listed here forces a fork. */
#include <sys/syscall.h>

#include "guest.h"

enum effect {
	IRREVERSIBLE,
	/* It changes only descriptors, which are closed, or what outlives any process anyway. */
	NONE,
	MAPPINGS,
	SIGNAL_ACTIONS,
	FOLDER,
};

/* clang-format off */
static const short harmless[] = {
	/* Descriptors and their data. */
	SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv,
	SYS_pwritev, SYS_preadv2, SYS_pwritev2, SYS_open, SYS_openat, SYS_openat2, SYS_creat,
	SYS_close, SYS_close_range, SYS_dup, SYS_dup2, SYS_dup3, SYS_fcntl, SYS_ioctl, SYS_lseek,
	SYS_flock, SYS_pipe, SYS_pipe2, SYS_splice, SYS_vmsplice, SYS_tee, SYS_sendfile,
	SYS_copy_file_range, SYS_memfd_create, SYS_fsync, SYS_fdatasync, SYS_sync, SYS_syncfs,
	SYS_sync_file_range, SYS_fallocate, SYS_fadvise64, SYS_readahead,

	/* Files. */
	SYS_stat, SYS_fstat, SYS_lstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs,
	SYS_access, SYS_faccessat, SYS_faccessat2, SYS_getdents, SYS_getdents64, SYS_getcwd,
	SYS_truncate, SYS_ftruncate, SYS_rename, SYS_renameat, SYS_renameat2, SYS_mkdir,
	SYS_mkdirat, SYS_rmdir, SYS_link, SYS_linkat, SYS_unlink, SYS_unlinkat, SYS_symlink,
	SYS_symlinkat, SYS_readlink, SYS_readlinkat, SYS_mknod, SYS_mknodat, SYS_chmod, SYS_fchmod,
	SYS_fchmodat, SYS_chown, SYS_fchown, SYS_lchown, SYS_fchownat, SYS_utime, SYS_utimes,
	SYS_utimensat, SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_getxattr, SYS_lgetxattr,
	SYS_fgetxattr, SYS_listxattr, SYS_llistxattr, SYS_flistxattr, SYS_removexattr,
	SYS_lremovexattr, SYS_fremovexattr, SYS_name_to_handle_at, SYS_open_by_handle_at,

	/* Events. */
	SYS_poll, SYS_ppoll, SYS_select, SYS_pselect6, SYS_epoll_create, SYS_epoll_create1,
	SYS_epoll_ctl, SYS_epoll_wait, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_eventfd, SYS_eventfd2,
	SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime, SYS_signalfd, SYS_signalfd4,
	SYS_inotify_init, SYS_inotify_init1, SYS_inotify_add_watch, SYS_inotify_rm_watch,
	SYS_pidfd_open, SYS_pidfd_getfd,

	/* Sockets. */
	SYS_socket, SYS_socketpair, SYS_bind, SYS_listen, SYS_connect, SYS_accept, SYS_accept4,
	SYS_shutdown, SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_recvfrom, SYS_recvmsg,
	SYS_recvmmsg, SYS_getsockopt, SYS_setsockopt, SYS_getsockname, SYS_getpeername,

	/* IPC, but for semop(), whose undo list belongs to the process. */
	SYS_shmget, SYS_shmctl, SYS_semget, SYS_semctl, SYS_msgget, SYS_msgsnd, SYS_msgrcv,
	SYS_msgctl, SYS_mq_open, SYS_mq_unlink, SYS_mq_timedsend, SYS_mq_timedreceive,
	SYS_mq_notify, SYS_mq_getsetattr, SYS_futex,

	/* A signal that stays pending shows in the fingerprint. */
	SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_pause,
	SYS_restart_syscall,

	/* Questions, and sleep. */
	SYS_getpid, SYS_gettid, SYS_getppid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
	SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_getpgrp, SYS_getpgid, SYS_getsid,
	SYS_getrlimit, SYS_getpriority, SYS_capget, SYS_getcpu, SYS_sched_getaffinity, SYS_uname,
	SYS_sysinfo, SYS_getrandom, SYS_time, SYS_gettimeofday, SYS_clock_gettime, SYS_clock_getres,
	SYS_nanosleep, SYS_clock_nanosleep, SYS_sched_yield, SYS_mincore, SYS_msync,
};

static const short mapping_calls[] = {
	SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_brk, SYS_mlock, SYS_mlock2,
	SYS_munlock, SYS_shmat, SYS_shmdt, SYS_remap_file_pages,
};

/* The fuzzer's programs release what these make, and the fingerprint shows a new keyring. */
static const short released[] = {
	SYS_add_key, SYS_request_key, SYS_keyctl, SYS_semop, SYS_semtimedop,
};
/* clang-format on */

static bool is_among(long number, const short *calls, size_t count)
{
	for (size_t index = 0; index < count; index++) {
		if (calls[index] == number)
			return true;
	}
	return false;
}

static enum effect effect_of(long number)
{
	if (is_among(number, harmless, ARRAY_SIZE(harmless)))
		return NONE;
	if (mailbox->makes_calls && is_among(number, released, ARRAY_SIZE(released)))
		return NONE;
	if (is_among(number, mapping_calls, ARRAY_SIZE(mapping_calls)))
		return MAPPINGS;
	if (number == SYS_rt_sigaction)
		return SIGNAL_ACTIONS;
	if (number == SYS_chdir || number == SYS_fchdir || number == SYS_umask)
		return FOLDER;
	return IRREVERSIBLE;
}

struct reset_needs judge_syscalls(void)
{
	struct reset_needs needs = {.irreversible = -1};

	for (long word = 0; word < BATON_SYSCALL_WORDS; word++) {
		for (uint64_t bits = mailbox->syscalls[word]; bits; bits &= bits - 1) {
			const long number = word * 64 + __builtin_ctzll(bits);
			const enum effect effect = effect_of(number);

			needs.mappings |= effect == MAPPINGS;
			needs.signal_actions |= effect == SIGNAL_ACTIONS;
			needs.folder |= effect == FOLDER;
			if (effect == IRREVERSIBLE)
				needs.irreversible = number;
		}
	}
	return needs;
}
