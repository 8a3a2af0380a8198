"""The part of the supervisor's hook that concerns the checkpoint folder. It runs as each Python process starts.

It hides the operator's files from a script that lists the folder, and gives the newest save to a process that
torchrun or a shell loop has started again.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.path.abspath(os.environ["TRAININGJOB_SAVES"])
SUPERVISOR = os.path.join(os.path.dirname(os.path.dirname(__file__)), "supervisor")
MOST_BYTES_OF_STARTS = 1 << 20
NAMES_OF_A_RESUME_OPTION = ("ckpt", "ckpt_path", "checkpoint", "checkpoint_path", "load")
RESUME, GIVEN = "TRAINING_RESUME_FROM", "TRAININGJOB_GIVEN_SAVE"


def is_the_folder(path: "Any") -> bool:
    """A descriptor does not count, so shutil.rmtree can still empty the folder."""
    try:
        return os.path.abspath(os.fsdecode("." if path is None else path)) == FOLDER
    except (TypeError, OSError):
        return False


def is_ours(name: "Any") -> bool:
    return os.fsdecode(name).startswith(".trainingjob-")


class Entries:
    """What os.scandir returns, without the operator's files."""

    def __init__(self, entries: "Any") -> None:
        self.entries, self.close = entries, entries.close

    def __next__(self) -> "Any":
        return next(entry for entry in self.entries if not is_ours(entry.name))

    def __iter__(self) -> "Entries":
        return self

    def __enter__(self) -> "Entries":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Lister:
    """Stands in for os.listdir or os.scandir. Like them, and unlike a function, it does not bind to a class."""

    def __init__(self, name: str, hide: "Any") -> None:
        self.__name__ = self.__qualname__ = name
        self.__module__ = "os"
        self.original, self.hide = getattr(os, name), hide
        setattr(os, name, self)
        if self.original in os.supports_fd:
            os.supports_fd.add(self)

    def __call__(self, path: "Any" = None) -> "Any":
        found = self.original(path)
        return self.hide(found) if is_the_folder(path) else found

    def __reduce__(self) -> str:
        return self.__name__


def is_alive(pid: str) -> bool:
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat:
            return not stat.read().rpartition(b") ")[2].startswith(b"Z")
    except OSError:
        return False


def is_started_again() -> bool:
    """Whether a process that was started just like this one has come and gone in this attempt."""
    with open("/proc/self/cmdline", "rb") as source:
        words = source.read().split(b"\0")[:-1]
    # A warm process was started with the arguments of the attempt before.
    arguments = [os.fsencode(word) for word in getattr(sys, "argv", [])[1:]]
    command = b"\0".join(words[: len(words) - len(arguments)] + arguments)
    if b"--multiprocessing-fork" in command:
        return False
    # torchrun gives its ranks new addresses and counts each time. Elsewhere, other variables mean another experiment.
    if "TORCHELASTIC_RUN_ID" in os.environ:
        setting = repr([os.getppid(), os.environ.get("LOCAL_RANK")])
    else:
        setting = repr(sorted(item for item in os.environ.items() if item[0] not in (RESUME, GIVEN)))
    start = command + os.fsencode(os.getcwd() + setting)
    mark = f"{int.from_bytes(start, 'big') % (2**127 - 1):x}:"
    with open(os.environ["TRAININGJOB_STARTS"], "a+") as starts:
        starts.seek(0)
        known = starts.read()
        if len(known) < MOST_BYTES_OF_STARTS:
            starts.write(f"{mark}{os.getpid()}\n")
    return mark in known and not is_alive(known.rpartition(mark)[2].split()[0])


def newest_save() -> str:
    import subprocess

    return os.fsdecode(subprocess.check_output([SUPERVISOR, "newest-save", FOLDER])).rstrip("\n")


def resume_from(save: str) -> None:
    given = os.environ[GIVEN]
    os.environ[RESUME] = os.environ[GIVEN] = save
    # The variable may have been written into the arguments, where an empty one shows only by the option's name.
    words = getattr(sys, "argv", [])
    for index, word in enumerate(words[1:], 1):
        option, equals, value = word.partition("=") if "=" in word else (words[index - 1], "", word)
        name = option.lower().replace("-", "_").strip("_+")
        if value == given and (given or "resum" in name or name in NAMES_OF_A_RESUME_OPTION):
            words[index] = option + equals + save if equals else save
    print(f"trainingjob-supervisor: this process was started again, so {RESUME} is now {save}", file=sys.stderr)


def begin() -> None:
    # A script or its shell may have chosen another save on purpose.
    if os.environ.get(RESUME, "") == os.environ.get(GIVEN) and is_started_again():
        newest = newest_save()
        if newest and newest != os.environ[GIVEN]:
            resume_from(newest)


Lister("listdir", lambda names: [name for name in names if not is_ours(name)])
Lister("scandir", Entries)
