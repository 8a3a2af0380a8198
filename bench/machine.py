"""Where things are on this machine, and what its processes use."""

import ctypes
import os
import re
import socket
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("TRAININGJOB_CACHE", Path.home() / ".cache/trainingjob-operator"))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def cpu_seconds(pid: int) -> float:
    """From the process's own clock: the ticks in /proc are too coarse for half a percent."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        raise ProcessLookupError(pid)
    return time.clock_gettime(clock.value)


def memory_mib(pid: int, kind: str = "VmRSS") -> float:
    return int(re.findall(rf"{kind}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def peak_memory_mib(pid: int) -> float:
    return memory_mib(pid, "VmHWM")


def clients_held(pid: int, port: int) -> int:
    """By the kernel: how many addresses have an open connection to that port, accepted and with nothing unread."""
    established, addresses = "01", set()
    for table in Path(f"/proc/{pid}/net").glob("tcp*"):
        for line in table.read_text().splitlines()[1:]:
            _, local, remote, state, queues, _, _, _, _, inode, *_ = line.split()
            unread = int(queues.partition(":")[2], 16)
            if local.endswith(f":{port:04X}") and state == established and inode != "0" and not unread:
                addresses.add(remote.partition(":")[0])
    return len(addresses)
