"""Child processes that a test can watch, freeze and kill, and that never outlive it."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from .waiting import wait_until


class Process:
    """A command in a session of its own. ``env`` is laid over this process's environment; ``None`` unsets."""

    def __init__(self, argv, log_path, env=None, cwd=None):
        self.argv = [str(word) for word in argv]
        self.log_path = Path(log_path)
        merged = {**os.environ, "PYTHONUNBUFFERED": "1", **(env or {})}
        with self.log_path.open("ab") as output:
            self._start = output.tell()
            self._popen = subprocess.Popen(
                self.argv,
                env={name: str(value) for name, value in merged.items() if value is not None},
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self.pid = self._popen.pid
        self._seen = set()

    @property
    def log(self):
        return self.log_path.read_bytes()[self._start :].decode(errors="replace")

    @property
    def returncode(self):
        return self._popen.poll()

    @property
    def alive(self):
        return self.returncode is None

    def wait(self, timeout=60):
        """Wait for the process to end by itself, and return its exit status."""
        return self._popen.wait(timeout)

    def wait_for_log(self, text, timeout=60, count=1):
        def logged():
            alive = self.alive
            found = self.log.count(text) >= count
            assert found or alive, f"{self} ended with {self.returncode} before it logged {text!r}:\n{self.log[-4000:]}"
            return found

        wait_until(logged, timeout, what=f"{text!r} in the log of {self}")

    def signal(self, number):
        """Signal the main process alone."""
        self._popen.send_signal(number)

    def tree(self):
        """The living processes that this one started, orphans included, and itself."""
        found = set(self._seen)
        # Once the process is reaped, a living one with its id is a stranger.
        if self.alive or not psutil.pid_exists(self.pid):
            for pid in psutil.pids():
                with suppress(OSError, psutil.Error):
                    if os.getsid(pid) == self.pid:
                        found.add(psutil.Process(pid))
        pids = {member.pid for member in found}
        for member in list(found):
            with suppress(psutil.Error):
                if member.ppid() not in pids:  # each search reads every process of the machine
                    found.update(member.children(recursive=True))
        self._seen = {member for member in found if _living(member)}
        return list(self._seen)

    def freeze(self):
        # A process may fork between being listed and being stopped.
        stopped = set()
        while fresh := set(self.tree()) - stopped:
            _signal_all(fresh, signal.SIGSTOP)
            stopped |= fresh

    def resume(self):
        _signal_all(self.tree(), signal.SIGCONT)

    def stop(self, timeout=20):
        """Ask the process to end, kill whatever is left after ``timeout``, and return the exit status."""
        self.resume()
        self.signal(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self.wait(timeout)
        self.kill()
        return self.returncode

    def kill(self):
        """SIGKILL the whole tree, frozen first so that no member sees another die."""
        self.freeze()
        members = self.tree()
        _signal_all(members, signal.SIGKILL)
        self.wait()
        wait_until(lambda: not any(map(_living, members)), what=f"the children of {self} to die")

    def __repr__(self):
        return f"<Process {self.pid}: {' '.join(self.argv)[:200]}>"


def _living(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class Processes:
    """Starts processes with their logs in ``folder``, and kills them all on leaving a ``with`` block."""

    open = []  # noqa: RUF012
    """The groups whose logs a failing test shows, whatever the scope of their fixture."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.started = []

    def start(self, argv, env=None, cwd=None):
        process = Process(argv, self.folder / f"process-{len(self.started)}.log", env, cwd)
        self.started.append(process)
        return process

    def __enter__(self):
        self.open.append(self)
        return self

    def __exit__(self, *_):
        self.open.remove(self)
        for process in self.started:
            process.kill()
