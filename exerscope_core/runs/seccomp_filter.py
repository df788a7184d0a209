"""The seccomp filter: the system calls that a confined process may make.

Whatever is not named fails as if the kernel lacked it, so a call that a later kernel adds is
refused too, and the C library falls back on an older one that the filter can read.
"""

import errno
import os
import tempfile
from dataclasses import dataclass
from functools import cache

from exerscope_core.runs.supervisor import seccomp_notify

_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close
    close_range dup dup2 dup3 pipe pipe2 sendfile copy_file_range splice tee flock fsync fdatasync
    fadvise64 readahead ftruncate creat stat fstat lstat newfstatat statx statfs fstatfs access
    faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir umask mkdir
    mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat mknod
    mknodat memfd_create

    brk mmap munmap mremap mprotect madvise msync mincore mlock munlock membarrier mbind
    get_mempolicy set_mempolicy pkey_alloc pkey_free pkey_mprotect map_shadow_stack

    execve execveat exit exit_group wait4 waitid arch_prctl set_tid_address set_robust_list rseq
    futex futex_waitv sched_yield sched_getaffinity sched_getparam sched_getscheduler sched_getattr
    sched_get_priority_max sched_get_priority_min getcpu getpriority getrlimit setrlimit getrusage
    getpid getppid gettid getpgrp getpgid getsid getuid geteuid getgid getegid getresuid getresgid
    getgroups capget uname sysinfo times getrandom
    landlock_create_ruleset landlock_add_rule landlock_restrict_self

    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
    sigaltstack signalfd signalfd4 restart_syscall pause alarm getitimer setitimer time
    gettimeofday clock_gettime clock_getres clock_nanosleep nanosleep timer_create timer_settime
    timer_gettime timer_getoverrun timer_delete timerfd_create timerfd_settime timerfd_gettime

    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2 sendto recvfrom sendmsg recvmsg shutdown getsockname getpeername
    getsockopt setsockopt
"""
_REFUSED = {
    errno.EPERM: """
        socket connect bind listen accept accept4 setsid setpgid setpriority ptrace chown fchown
        lchown fchownat utime utimes futimesat
    """,
    # Callers take this to mean that the file system lacks the feature, and go on without it.
    errno.EOPNOTSUPP: """
        fallocate setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr getxattr
        lgetxattr fgetxattr listxattr llistxattr flistxattr
    """,
}
_ALLOWED_COMMANDS = {
    # Duplicates, flags, locks, pipe sizes and seals. Not leases, nor owners, who get signals.
    ("fcntl", 1): (0, 1, 2, 3, 4, 5, 6, 7, 36, 37, 38, 1030, 1031, 1032, 1033, 1034),
    # TCGETS, TCGETS2, TIOCGPGRP, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX and FIOCLEX.
    ("ioctl", 1): (0x5401, 0x802C542A, 0x540F, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451),
    # The signal on a parent's death, thread names, reading capabilities, no new privileges, and
    # names for memory.
    ("prctl", 0): (1, 2, 15, 16, 23, 38, 39, 0x53564D41),
}
_CLONE_THREAD, _CLONE_NAMESPACES = 0x10000, 0x7E020000
_AF_UNIX, _SOCK_STREAM, _SOCKET_TYPE = 1, 1, 0xF


@dataclass(frozen=True)
class Filter:
    program: bytes
    seccomp_number: int
    """The number of the `seccomp` system call, which loads the filter."""
    asked: dict[int, str]
    """The system calls, by number, that it leaves to the supervisor to decide."""


@cache
def compile_filter() -> Filter:
    """For this machine's architecture. A call made in another one's convention kills."""
    import pyseccomp as seccomp  # type: ignore[import-untyped]

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)

    def number(name: str) -> int:
        return int(seccomp.resolve_syscall(seccomp.Arch.NATIVE, name))

    def add(action: int, name: str, *tests: tuple[int, int, int]) -> None:
        """Each test is an argument's index, a mask, and what the masked bits must be."""
        if number(name) >= 0:  # Architectures differ in the calls that they have.
            compared = (seccomp.Arg(index, seccomp.MASKED_EQ, *bits) for index, *bits in tests)
            rules.add_rule(action, name, *compared)

    for name in _ALLOWED.split():
        add(seccomp.ALLOW, name)
    for error, names in _REFUSED.items():
        for name in names.split():
            add(seccomp.ERRNO(error), name)
    for (name, index), commands in _ALLOWED_COMMANDS.items():
        for command in commands:
            add(seccomp.ALLOW, name, (index, 0xFFFFFFFF, command))
    # Before Linux 6.2, Landlock lets a file that may only be read be emptied as it is opened.
    for name, index in [("open", 1), ("openat", 2)]:
        add(seccomp.ALLOW, name, (index, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            add(seccomp.ALLOW, name, (index, os.O_TRUNC | os.O_ACCMODE, os.O_TRUNC | mode))
    # One end of a datagram pair could send to any address.
    add(seccomp.ALLOW, "socketpair", (0, 0xFFFFFFFF, _AF_UNIX), (1, _SOCKET_TYPE, _SOCK_STREAM))
    add(seccomp.ALLOW, "clone", (0, _CLONE_THREAD | _CLONE_NAMESPACES, _CLONE_THREAD))
    add(seccomp.NOTIFY, "clone", (0, _CLONE_THREAD | _CLONE_NAMESPACES, 0))
    rules.add_rule(seccomp.ALLOW, "prlimit64", seccomp.Arg(0, seccomp.EQ, 0))
    rules.add_rule(seccomp.NOTIFY, "prlimit64", seccomp.Arg(0, seccomp.NE, 0))
    asked = (*seccomp_notify.FORKS, *seccomp_notify.ON_PROCESS, *seccomp_notify.ON_FILE)
    for name in asked:
        if name not in ("clone", "prlimit64"):
            add(seccomp.NOTIFY, name)
    # Not a file in memory: the Pythons of conda and uv have no `os.memfd_create`.
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return Filter(file.read(), number("seccomp"), {number(name): name for name in asked})
