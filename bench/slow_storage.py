"""A FUSE file system that passes each call on to a folder, after a delay."""

import contextlib
import multiprocessing
import os
import subprocess
import time
from collections.abc import Iterator
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import Any

import fusepy

from bench.table import require

STATUS_FIELDS = ("st_atime", "st_ctime", "st_mtime", "st_gid", "st_uid", "st_mode", "st_nlink", "st_size")
SPACE_FIELDS = ("f_bavail", "f_bfree", "f_blocks", "f_bsize", "f_frsize", "f_namemax")


class Delayed(fusepy.Operations):  # type: ignore[misc]
    """Like many network file systems, it lists names without their types. It has no hard links."""

    def __init__(self, backing: Path, delay: float, calls: "Synchronized[int]") -> None:
        self.backing, self.delay, self.calls = backing, delay, calls

    def __call__(self, operation: str, path: str, *arguments: Any) -> Any:
        with self.calls.get_lock():
            self.calls.value += 1
        time.sleep(self.delay)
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

    open = staticmethod(os.open)
    mkdir = staticmethod(os.mkdir)
    rmdir = staticmethod(os.rmdir)
    unlink = staticmethod(os.unlink)
    utimens = staticmethod(os.utime)


@contextlib.contextmanager
def mounted(backing: Path, place: Path, delay: float) -> Iterator["Synchronized[int]"]:
    """Yields the count of the calls that the file system has had."""
    backing.mkdir(parents=True, exist_ok=True)
    place.mkdir(parents=True, exist_ok=True)
    calls = multiprocessing.Value("q", 0)
    options = {"foreground": True, "big_writes": True, "allow_other": True}
    server = multiprocessing.Process(
        target=fusepy.FUSE, args=(Delayed(backing, delay, calls), str(place)), kwargs=options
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
