"""A FUSE file system with the limits of Mountpoint and gcsfuse together.

    bucket_fs.py BUCKET PLACE JOURNAL

BUCKET is a folder that plays the bucket. JOURNAL gets a line for each object written, and for each call refused.
"""

import collections
import errno
import os
import stat
import sys
import tempfile
import time

import fusepy


class BucketFileSystem(fusepy.Operations):
    """A file is written once, from start to end, and reaches the bucket whole. A folder's date never changes."""

    def __init__(self, bucket, journal):
        self.bucket, self.journal = bucket, journal
        self.mounted_at = int(time.time())
        self.uploads = {}  # What has been written so far, by path.
        self.writers = set()
        self.readers = collections.Counter()

    def note(self, what, path):
        print(what, path, file=self.journal, flush=True)

    def refuse(self, call, path, code=errno.EPERM):
        self.note(f"refused-{call}", path)
        raise fusepy.FuseOSError(code)

    def getattr(self, path, _handle=None):
        if path in self.uploads:
            mode, size, date = stat.S_IFREG | 0o666, len(self.uploads[path]), time.time()
        elif stat.S_ISDIR((status := os.stat(self.bucket + path)).st_mode):
            mode, size, date = stat.S_IFDIR | 0o777, 0, self.mounted_at
        else:
            mode, size, date = stat.S_IFREG | 0o666, status.st_size, status.st_mtime
        dates = dict.fromkeys(["st_atime", "st_ctime", "st_mtime"], int(date))
        return {"st_mode": mode, "st_size": size, "st_nlink": 1, **dates}

    def statfs(self, _path):
        return {"f_bsize": 512, "f_frsize": 512, **dict.fromkeys(["f_blocks", "f_bfree", "f_bavail"], 1 << 50)}

    def readdir(self, path, _handle):
        begun = {os.path.basename(each) for each in self.uploads if os.path.dirname(each) == path}
        return [".", "..", *sorted(begun.union(os.listdir(self.bucket + path)))]

    def create(self, path, _mode):
        self.uploads[path] = bytearray()
        handle = os.open(os.devnull, os.O_RDONLY)
        self.writers.add(handle)
        return handle

    def open(self, path, flags):
        if path in self.uploads:
            self.refuse("open-during-write", path)
        if flags & os.O_ACCMODE == os.O_RDONLY:
            handle = os.open(self.bucket + path, os.O_RDONLY)
            self.readers[path] += 1
            return handle
        if not flags & os.O_TRUNC:
            self.refuse("append", path)
        if self.readers[path]:
            self.refuse("write-during-read", path)
        return self.create(path, 0)

    def read(self, _path, size, offset, handle):
        return os.pread(handle, size, offset)

    def write(self, path, data, offset, _handle):
        if path not in self.uploads or offset != len(self.uploads[path]):
            self.refuse("write-out-of-order", path, errno.EINVAL)
        self.uploads[path] += data
        return len(data)

    def fsync(self, path, _only_data, handle):
        if handle not in self.writers or path not in self.uploads:
            return
        with tempfile.NamedTemporaryFile(dir=os.path.dirname(self.bucket), delete=False) as staged:
            staged.write(self.uploads.pop(path))
        os.rename(staged.name, self.bucket + path)
        self.note("put", path)

    def release(self, path, handle):
        self.fsync(path, False, handle)
        if handle in self.writers:
            self.writers.remove(handle)
        else:
            self.readers[path] -= 1
        os.close(handle)

    def mkdir(self, path, _mode):
        os.mkdir(self.bucket + path)
        self.note("put", path + "/")

    def rmdir(self, path):
        if self.readdir(path, None)[2:]:
            raise fusepy.FuseOSError(errno.ENOTEMPTY)
        os.rmdir(self.bucket + path)

    def unlink(self, path):
        if path in self.uploads:
            self.refuse("unlink-during-write", path)
        os.unlink(self.bucket + path)

    def rename(self, path, _target):
        self.refuse("rename", path, errno.ENOSYS)

    def link(self, path, _source):
        self.refuse("link", path)

    def truncate(self, path, _length, _handle=None):
        self.refuse("truncate", path)

    def utimens(self, path, _times=None):
        self.refuse("date", path)

    symlink = link


if __name__ == "__main__":
    bucket, place, journal_path = sys.argv[1:]
    with open(journal_path, "a") as journal:
        options = dict.fromkeys(
            ["foreground", "nothreads", "allow_other", "atomic_o_trunc", "big_writes", "hard_remove"], True
        )
        fusepy.FUSE(BucketFileSystem(bucket, journal), place, **options)
