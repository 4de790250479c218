#include "engine/code/syscall_class.h"

#include <stddef.h>
#include <sys/syscall.h>

#include "util/array.h"

enum syscall_class syscall_class_of(long number)
{
    switch (number) {
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_mremap:
    case SYS_remap_file_pages:
    case SYS_madvise:
    case SYS_shmat:
    case SYS_shmdt:
    case SYS_mlockall:
    case SYS_munlockall:
    case SYS_umount2:
    case SYS_membarrier:
    case SYS_arch_prctl:
    case SYS_prctl:
    case SYS_seccomp:
    case SYS_ptrace:
    case SYS_rseq:
    case SYS_rt_sigtimedwait:
    case SYS_exit:
    case SYS_exit_group:
        return SYSCALL_WATCHED;
    case SYS_rt_sigaction:
    case SYS_rt_sigprocmask:
    case SYS_rt_sigpending:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigreturn:
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
    case SYS_execve:
    case SYS_execveat:
        return SYSCALL_EXPOSED;
    case SYS_ppoll:
        return SYSCALL_MASK_IN_R10;
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_io_uring_enter:
        return SYSCALL_MASK_IN_R8;
    case SYS_pselect6:
    case SYS_io_pgetevents:
        return SYSCALL_MASK_IN_R9;
    case SYS_pwrite64:
        return SYSCALL_OFFSET_IN_R10;
    default:
        return SYSCALL_ORDINARY;
    }
}

bool syscall_always_repeats(long number)
{
    switch (number) {
    case SYS_brk:
    case SYS_lseek:
    case SYS_getuid:
    case SYS_geteuid:
    case SYS_getgid:
    case SYS_getegid:
    case SYS_getresuid:
    case SYS_getresgid:
    case SYS_getgroups:
    case SYS_getcwd:
    case SYS_fchdir:
    case SYS_umask:
    case SYS_fadvise64:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_ftruncate:
    case SYS_fallocate:
    case SYS_fchmod:
    case SYS_fchown:
    case SYS_sigaltstack:
    case SYS_set_robust_list:
    case SYS_getrlimit:
    case SYS_dup:
        return true;
    default:
        return false;
    }
}

bool syscall_repeats_if_plain(long number)
{
    return number == SYS_read || number == SYS_write || number == SYS_pread64 ||
           number == SYS_pwrite64 || number == SYS_readv || number == SYS_writev ||
           number == SYS_preadv || number == SYS_pwritev;
}

long syscall_from_legacy(long number)
{
    static const struct {
        short legacy, native;
    } pairs[] = {
        {2, SYS_fork},     {91, SYS_munmap}, {120, SYS_clone}, {125, SYS_mprotect},
        {163, SYS_mremap}, {190, SYS_vfork}, {192, SYS_mmap},  {435, SYS_clone3},
    };

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (pairs[i].legacy == number)
            return pairs[i].native;
    }
    return -1;
}
