"""Runs the kubectl plugin as a user does."""

import contextlib
import os
import pty
import subprocess
import threading

from . import scripts
from .waiting import TIMEOUT, wait_until


class Running:
    """A command in the background, whose output so far is in `output`."""

    def __init__(self, command, environment, terminal):
        reader, writer = pty.openpty() if terminal else os.pipe()
        self.process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=writer)
        os.close(writer)
        self._bytes = bytearray()
        self._reader = threading.Thread(target=self._read, args=[reader], daemon=True)
        self._reader.start()

    def _read(self, reader):
        with contextlib.suppress(OSError):  # A terminal ends with an error.
            while data := os.read(reader, 65536):
                self._bytes += data
        os.close(reader)

    @property
    def output(self):
        return self._bytes.decode(errors="replace")

    def wait_output(self, text):
        wait_until(lambda: self.process.poll() is not None or text in self.output, f"{text!r} in the output")
        if text not in self.output:
            self.wait()
        assert text in self.output

    def wait(self):
        """Returns the exit code."""
        code = self.process.wait(TIMEOUT)
        self._reader.join(TIMEOUT)
        return code


class Plugin(contextlib.ExitStack):
    """`kubectl trainingjob` in one namespace. Keywords are environment variables."""

    def __init__(self, namespace):
        super().__init__()
        self._flags = ["-n", namespace.name]
        self.variables = {
            "KUBECONFIG": str(namespace.cluster.kubeconfig),
            "PATH": f"{scripts.ROOT}/build/bin:{scripts.CACHE}/kubernetes/bin:{os.environ['PATH']}",
            "TERM": "xterm",
            "NO_COLOR": "",
        }

    def run(self, *arguments, check=True, **variables):
        command = ["kubectl", "trainingjob", *arguments, *self._flags]
        return scripts.execute(*command, check=check, timeout=TIMEOUT, **{**self.variables, **variables})

    def error(self, *arguments, **variables):
        """Returns what a command says in failing."""
        result = self.run(*arguments, check=False, **variables)
        assert (result.returncode, result.stdout) == (2, ""), result.stderr
        return result.stderr

    def start(self, *arguments, terminal=False, **variables):
        command = ["kubectl", "trainingjob", *arguments, *self._flags]
        running = Running(command, {**os.environ, **self.variables, **variables}, terminal)
        self.callback(running.process.wait)
        self.callback(running.process.kill)
        return running
