"""The supervisor process: it starts the child, waits, ends its group, reports and clears up.

ReMind sends a launch spec over a socket. A further byte asks to end the group. The supervisor
answers with one report once no process is left, and removes the scratch folder when the socket
closes, which also happens when ReMind is killed.
"""

import _signal  # type: ignore[import-not-found]  # `signal` and `socket` take 10 ms to import.
import _socket
import marshal
import os
import resource
import select
import sys

from . import group, kernel, seccomp_notify

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    Spec = dict[str, Any]

_IS_LINUX = sys.platform == "linux"
_MOST_FILE_BYTES = 2**30
_MOST_OPEN_FILES = 4096


def main(descriptor: int) -> "NoReturn":
    os.set_inheritable(descriptor, False)
    control = _socket.socket(fileno=descriptor)
    size = int.from_bytes(control.recv(4, _socket.MSG_WAITALL), "big")
    spec = marshal.loads(control.recv(size, _socket.MSG_WAITALL))
    try:
        control.sendall(_supervise(spec, descriptor).encode(errors="replace"))
        control.shutdown(_socket.SHUT_WR)
        while control.recv(64):
            pass
    finally:
        if os.path.lexists(spec["scratch"]):
            from .scratch import remove

            remove(spec["scratch"])
        os._exit(0)


def _supervise(spec: "Spec", control: int) -> str:
    """The report: `exit STATUS`, `error TEXT`, `processes` or `stopped`."""
    leader = 0
    try:
        woken, wake = os.pipe()
        os.set_blocking(wake, False)
        _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in (_signal.SIGCHLD, _signal.SIGTERM):
            _signal.signal(number, lambda *_: None)
        _lower_limit(resource.RLIMIT_CORE, 0)
        if _IS_LINUX:
            kernel.adopt_orphans()
        ours, theirs = _socket.socketpair()
        boundary = spec["boundary"]
        rules = kernel.make_ruleset(*boundary["files"]) if boundary else []
        if (leader := os.fork()) == 0:
            _become_child(spec, rules, theirs)
        theirs.close()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        listener = None
        while (news := ours.recvmsg(4096, _socket.CMSG_SPACE(4)))[0]:
            if not news[1]:
                return f"error {news[0].decode()}"
            listener = int.from_bytes(news[1][0][2][:4], sys.byteorder)
        return _wait(spec, leader, control, woken, listener)
    except seccomp_notify.TooManyProcesses:
        return "processes"
    except OSError as error:
        return f"error {error.strerror}"
    finally:
        if leader:
            _end_group(leader)


def _become_child(spec: "Spec", rules: list[int], supervisor: _socket.socket) -> "NoReturn":
    try:
        os.setpgid(0, 0)
        os.chdir(spec["cwd"])
        for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
            _signal.signal(number, _signal.SIG_DFL)
        if _IS_LINUX:
            kernel.signal_on_parent_death(_signal.SIGKILL)
        if spec["boundary"]:
            _set_backstops()
            listener = kernel.confine_thread(rules[0], *spec["boundary"]["filter"])
            passed = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener.to_bytes(4, sys.byteorder))
            supervisor.sendmsg([b"."], [passed])
        os.execve(spec["argv"][0], spec["argv"], spec["env"])
    except (OSError, ValueError) as error:
        supervisor.send(str(getattr(error, "strerror", error)).encode(errors="replace"))
    finally:
        os._exit(127)


def _wait(spec: "Spec", leader: int, control: int, woken: int, listener: int | None) -> str:
    events = select.poll()
    for descriptor in (control, woken, listener):
        if descriptor is not None:
            events.register(descriptor, select.POLLIN)
    if listener is not None:
        handler = seccomp_notify.SeccompHandler(
            listener, spec["boundary"]["asked"], leader, spec["scratch"]
        )
    while True:
        for descriptor, event in events.poll():
            if descriptor == listener:
                handler.answer() if event & select.POLLIN else events.unregister(descriptor)
            elif descriptor == control or _signal.SIGTERM in os.read(woken, 4096):
                return "stopped"
            else:
                while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                    if ended[0] == leader:
                        return f"exit {os.waitstatus_to_exitcode(ended[1])}"


def _end_group(leader: int) -> None:
    """Without a boundary a process can leave the group. On Linux it then falls to us."""
    _kill(-leader)
    try:
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for pid in group.children(os.getpid()) if _IS_LINUX else [leader]:
                    _kill(pid)
                os.wait()
    except ChildProcessError:
        return


def _kill(pid: int) -> None:
    try:
        os.kill(pid, _signal.SIGKILL)
    except OSError:
        return


def _set_backstops() -> None:
    """ReMind enforces the limits. These wider ones hold even while it is not being run."""
    _lower_limit(resource.RLIMIT_FSIZE, _MOST_FILE_BYTES)
    _lower_limit(resource.RLIMIT_NOFILE, _MOST_OPEN_FILES)
    try:
        with open("/proc/self/oom_score_adj", "wb", buffering=0) as file:
            file.write(b"1000")  # If the machine runs out of memory, this process goes first.
    except OSError:
        return


def _lower_limit(kind: int, most: int) -> None:
    now = resource.getrlimit(kind)[0]
    if now == resource.RLIM_INFINITY or now >= most:
        resource.setrlimit(kind, (most, most))
