"""A FUSE file system that passes each call on to a folder, after a delay."""

import contextlib
import errno
import math
import multiprocessing
import os
import subprocess
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import Any

import fusepy

from bench.table import require

STATUS_FIELDS = ("st_atime", "st_ctime", "st_mtime", "st_gid", "st_uid", "st_mode", "st_nlink", "st_size")
SPACE_FIELDS = ("f_bavail", "f_bfree", "f_blocks", "f_bsize", "f_frsize", "f_namemax")


@dataclass(frozen=True)
class Speed:
    call_seconds: float
    bytes_per_second: float = math.inf
    is_like_nfs: bool = False  # It has hard links, and what was read stays in the cache until the file changes.


class Delayed(fusepy.Operations):  # type: ignore[misc]
    """Like many network file systems, it lists names without their types."""

    def __init__(self, backing: Path, speed: Speed, calls: "Synchronized[int]") -> None:
        self.backing, self.speed, self.calls = backing, speed, calls
        self.wire, self.wire_free_at = threading.Lock(), 0.0

    def __call__(self, operation: str, path: str, *arguments: Any) -> Any:
        with self.calls.get_lock():
            self.calls.value += 1
        size = arguments[0] if operation == "read" else len(arguments[0]) if operation == "write" else 0
        with self.wire:
            now = time.monotonic()
            self.wire_free_at = max(self.wire_free_at, now) + size / self.speed.bytes_per_second
            wait = max(self.wire_free_at - now, self.speed.call_seconds)
        time.sleep(wait)
        return super().__call__(operation, f"{self.backing}{path}", *arguments)

    def getattr(self, path: str, _handle: int | None = None) -> dict[str, float]:
        status = os.lstat(path)
        return {field: getattr(status, field) for field in STATUS_FIELDS}

    def statfs(self, path: str) -> dict[str, int]:
        space = os.statvfs(path)
        return {field: getattr(space, field) for field in SPACE_FIELDS}

    def readdir(self, path: str, _handle: int) -> list[str]:
        return [".", "..", *os.listdir(path)]

    def create(self, path: str, mode: int) -> int:
        return os.open(path, os.O_RDWR | os.O_CREAT, mode)

    def read(self, _path: str, size: int, offset: int, handle: int) -> bytes:
        return os.pread(handle, size, offset)

    def write(self, _path: str, data: bytes, offset: int, handle: int) -> int:
        return os.pwrite(handle, data, offset)

    def truncate(self, path: str, length: int, _handle: int | None = None) -> None:
        os.truncate(path, length)

    def release(self, _path: str, handle: int) -> None:
        os.close(handle)

    def rename(self, path: str, target: str) -> None:
        os.rename(path, f"{self.backing}{target}")

    def link(self, path: str, source: str) -> None:
        if not self.speed.is_like_nfs:
            raise fusepy.FuseOSError(errno.EROFS)
        os.link(f"{self.backing}{source}", path)

    chmod = staticmethod(os.chmod)
    open = staticmethod(os.open)
    mkdir = staticmethod(os.mkdir)
    rmdir = staticmethod(os.rmdir)
    unlink = staticmethod(os.unlink)
    utimens = staticmethod(os.utime)


@contextlib.contextmanager
def mounted(backing: Path, place: Path, speed: Speed) -> Iterator["Synchronized[int]"]:
    """Yields the count of the calls that the file system has had."""
    backing.mkdir(parents=True, exist_ok=True)
    place.mkdir(parents=True, exist_ok=True)
    calls = multiprocessing.Value("q", 0)
    options = {"foreground": True, "big_writes": True, "allow_other": True, "auto_cache": speed.is_like_nfs}
    server = multiprocessing.Process(
        target=fusepy.FUSE, args=(Delayed(backing, speed, calls), str(place)), kwargs=options
    )
    server.start()
    try:
        while not place.is_mount():
            require(server.is_alive(), "the slow file system could not be mounted")
            time.sleep(0.05)
        yield calls
    finally:
        subprocess.run(["umount", "--lazy", place], check=False)
        server.kill()
        server.join()
