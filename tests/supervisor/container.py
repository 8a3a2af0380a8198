"""The supervisor as the first process of a PID namespace, with a /dev/shm of its own."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

from harness import scripts, wait_until

PROGRAM = scripts.ROOT / "build/bin/trainingjob-supervisor"
MARK = "trainingjob-supervisor: "
# Runs each line that the test sends it.
OBEDIENT_SHELL = ("sh", "-c", 'echo "started $TRAINING_ATTEMPT"; while :; do read -r line && eval "$line"; done')


def exit_report(message):
    return json.loads(message.splitlines()[-1].removeprefix(MARK))


class Container:
    """`setup` is shell code that runs in it first, and `wrapper` a command that the supervisor is given to."""

    def __init__(self, folder, options, command=OBEDIENT_SHELL, variables=None, setup=":", wrapper=(), program=PROGRAM):
        self.folder = folder
        self.checkpoints = folder / "checkpoints"
        self.checkpoints.mkdir(exist_ok=True)
        (folder / "token").write_text("secret\n")
        (folder / "termination-log").touch()
        (folder / "resolv.conf").write_text("nameserver 127.0.0.1\nsearch team.test\n")
        prepare = f'mount -t tmpfs shm /dev/shm; mount --bind resolv.conf /etc/resolv.conf; {setup}; exec "$@"'
        words = ["unshare", "--pid", "--kill-child", "--mount-proc", "sh", "-ec", prepare, "sh", *wrapper]
        # A shell cannot trap a signal that it was started ignoring.
        words += ["env", "--default-signal", program, "run", f"--termination-log={folder}/termination-log"]
        words += [f"--watch={self.checkpoints}", *options, "--", *command]
        environment = {
            "PATH": os.environ["PATH"],
            "TRAINING_ATTEMPT": "0",
            "TRAINING_REPORT_TOKEN_FILE": str(folder / "token"),
            **(variables or {}),
        }
        with open(folder / "output", "ab") as output, open(folder / "errors", "ab") as errors:
            self._unshare = subprocess.Popen(
                words, stdin=subprocess.PIPE, stdout=output, stderr=errors, cwd=folder, env=environment, text=True
            )
        self.pid = wait_until(lambda: _children(self._unshare.pid), "the first process", poll=0.01)[0]

    def close(self):
        self._unshare.kill()
        self._unshare.wait()
        with contextlib.suppress(BrokenPipeError):
            self._unshare.stdin.close()

    def output(self):
        return (self.folder / "output").read_text()

    def errors(self):
        return (self.folder / "errors").read_text()

    def termination_log(self):
        return (self.folder / "termination-log").read_text()

    def shared_memory(self):
        root = Path(f"/proc/{self.pid}/root/dev/shm")
        return sorted(str(path.relative_to(root)) for path in root.rglob("*"))

    def await_output(self, text):
        wait_until(lambda: text in self.output(), f"{text!r} in the output", poll=0.01)

    def send(self, line):
        print(line, file=self._unshare.stdin, flush=True)

    def do(self, line):
        """Has the obedient shell run a line, and waits until it has."""
        done = self.output().count("done\n")
        self.send(f"{line}\necho done")
        wait_until(lambda: self.output().count("done\n") > done, f"the shell to run {line!r}", poll=0.01)

    def signal_from_outside(self, number=signal.SIGTERM):
        """As a kubelet does."""
        os.kill(self.pid, number)

    def signal_from_inside(self, number):
        """As a preStop hook or `kubectl exec` does."""
        subprocess.run(["nsenter", f"--target={self.pid}", "--pid", "sh", "-c", f"kill -{number:d} 1"], check=True)

    def is_running(self):
        return self._unshare.poll() is None

    def exit_code(self, timeout=30):
        return self._unshare.wait(timeout)

    def observer(self):
        """Its id outside the namespace, or None. It is the one child that leads a session and is our program."""
        for pid in _children(self.pid):
            with contextlib.suppress(OSError):
                if os.getsid(pid) == pid and PROGRAM.samefile(f"/proc/{pid}/exe"):
                    return pid
        return None

    def is_held_still(self):
        """Whether a child of the supervisor is stopped by a signal."""
        with contextlib.suppress(OSError):
            return any("State:\tT" in Path(f"/proc/{pid}/status").read_text() for pid in _children(self.pid))
        return False

    def processes(self):
        family = [self.pid]
        for pid in family:
            family += _children(pid)
        return family

    def programs(self):
        """The names of all processes but the supervisor's."""
        names = []
        for pid in self.processes():
            with contextlib.suppress(OSError):
                names.append(Path(f"/proc/{pid}/comm").read_text().strip())
        return sorted(name for name in names if not PROGRAM.name.startswith(name))


def _children(pid):
    with contextlib.suppress(OSError):
        return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return []
