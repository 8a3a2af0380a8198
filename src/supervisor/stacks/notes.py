"""The part of the supervisor's hook that says how this process started and ended. process_notes.cpp reads it.

A note is a line break, and then fields between tabs. A process that is killed leaves only its first note.
"""

import _signal  # type: ignore[import-not-found]
import atexit
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FILE, PID = os.environ["TRAININGJOB_NOTES"], os.getpid()
SUPERVISOR = int(FILE.split("/")[2])
MOST_BYTES_OF_NOTES, MOST_BYTES_OF_A_TRACEBACK = 1 << 20, 8000
FRAMEWORKS = ("torch", "jax", "tensorflow", "keras", "xgboost", "lightgbm", "mxnet")
SECONDS_IN = {"m": 60, "h": 3600, "d": 86400}


def read(path: str) -> str:
    try:
        with open(path, "rb") as source:
            return source.read(65536).decode(errors="replace")
    except OSError:
        return ""


def note_of(kind: str, *fields: object) -> bytes:
    texts = (str(field).replace("\t", " ").replace("\n", "\x1f") for field in (kind, PID, *fields))
    return ("\n" + "\t".join(texts)).encode(errors="replace")


def write(note: bytes) -> None:
    with open(FILE, "ab", buffering=0) as notes:
        notes.write(note)


def now() -> int:
    return int(1000 * time.time())


def limit_of_timeout(arguments: "list[str]") -> float:
    words = iter(arguments)
    for word in words:
        if word in ("-k", "-s", "--kill-after", "--signal"):
            next(words)
        elif not word.startswith("-"):
            return float(word.rstrip("smhd")) * SECONDS_IN.get(word[-1], 1)
    return 0


def wrappers() -> "tuple[float, str]":
    """The seconds that a `timeout` has left for this process, and the commands and scripts of all above it."""
    limit, text, pid = 0.0, "", os.getppid()
    while pid not in (SUPERVISOR, 0):
        words = read(f"/proc/{pid}/cmdline").split("\0")
        stat = read(f"/proc/{pid}/stat").rpartition(") ")[2].split()
        if os.path.basename(words[0]) == "timeout" and limit_of_timeout(words[1:]):
            own_start = int(read("/proc/self/stat").rpartition(") ")[2].split()[19])
            limit = max(limit_of_timeout(words[1:]) - (own_start - int(stat[19])) / os.sysconf("SC_CLK_TCK"), 0.001)
        # Where bash and dash keep their script open.
        scripts = [path for path in (f"/proc/{pid}/fd/255", f"/proc/{pid}/fd/10") if os.path.isfile(path)]
        text += " ".join([*words, *map(read, scripts), ""])
        pid = int(stat[1])
    return limit, text


def note_start(parent: int, rank: int, command: str) -> None:
    limit, text = (0.0, "") if parent else wrappers()
    words = set(text.translate(dict.fromkeys(map(ord, ";&|()/'\"`"), " ")).split())
    source = os.path.realpath("/proc/self/fd/0").rpartition("/")[2]
    is_filter = source.startswith("pipe:") and source not in os.path.realpath(f"/proc/{SUPERVISOR}/fd/0")
    # That is how a shell starts what ends in `&`.
    is_in_background = _signal.getsignal(_signal.SIGINT) == _signal.SIG_IGN
    traits = {
        "command": os.getppid() == SUPERVISOR,
        "filter": is_filter,
        "killable": words & {"pkill", "killall"} or ("kill" in words and is_in_background),
        "background": is_in_background,
        "optional": "||" in text,
    }
    names = " ".join(name for name, holds in traits.items() if holds)
    write(note_of("start", now(), parent, rank, int(1000 * limit), names, command[:500]))


def note_end(error: "BaseException | None") -> None:
    text = frames = ""
    if error is not None:
        import traceback

        text = "".join(traceback.format_exception(type(error), error, error.__traceback__))
        for frame, line in traceback.walk_tb(error.__traceback__):
            frames = f'  File "{frame.f_code.co_filename}", line {line} in {frame.f_code.co_name}\n{frames}'
        # A file that does not compile has no frame.
        if isinstance(error, SyntaxError) and error.lineno and os.path.isfile(error.filename or ""):
            frames = f'  File "{error.filename}", line {error.lineno} in <module>\n{frames}'
    uses_framework = int(any(name in sys.modules for name in FRAMEWORKS))
    most = MOST_BYTES_OF_A_TRACEBACK
    write(note_of("end", now(), uses_framework, frames[:most], text[-most:]))


def note_exit_code_when_known() -> None:
    """No Python code ever sees the code of a SystemExit that ends it. So libc is to add it to a note, as one byte."""
    import ctypes

    libc = ctypes.CDLL(None)
    on_exit, libc.fopen.restype = libc.on_exit, ctypes.c_void_p
    stream = ctypes.c_void_p(libc.fopen(FILE.encode(), b"ae"))
    if stream:
        libc.fputs(note_of("exit", ""), stream)
        on_exit(libc.fputc, stream)


def at_exit() -> None:
    try:
        if started and os.getpid() == PID:
            note_end(getattr(sys, "last_value", None))
            if os.getppid() != SUPERVISOR:
                note_exit_code_when_known()
    except Exception:
        pass  # Such as under musl, which has no on_exit. Only an exception then counts as a failure.


def note_calls_of(name: str) -> None:
    """These end a process with no atexit, which would look like a kill."""
    original = getattr(os, name)

    def noting(*arguments: "Any", **options: "Any") -> "Any":
        try:
            if started and os.getpid() == PID:
                code = (*arguments, *options.values())[0] & 255 if name == "_exit" else 0
                note_end(sys.exc_info()[1] if code else None)
                write(note_of("exit", "") + bytes([code]))
        except Exception:
            pass  # The call must still be made.
        return original(*arguments, **options)

    noting.__module__, noting.__name__, noting.__qualname__ = "os", name, name
    setattr(os, name, noting)


COMMAND = read("/proc/self/cmdline").replace("\0", " ")
# MPI can carry the variable into another pod, where that path is another file.
TAKES_NOTES = (
    os.readlink(FILE).startswith("/memfd:trainingjob-notes")
    and os.path.getsize(FILE) <= MOST_BYTES_OF_NOTES
    and "from multiprocessing." not in COMMAND
)
started: "list[bool]" = []


def begin() -> None:
    """A warm process calls it only when its attempt has begun."""
    if not TAKES_NOTES:
        return
    parent, _, parents_run = os.environ.get("TRAININGJOB_PYTHON", "0").partition(" ")
    run = os.environ.get("TORCHELASTIC_RUN_ID", "")
    os.environ["TRAININGJOB_PYTHON"] = f"{PID} {run}"
    is_rank = run and not parents_run
    note_start(0 if int(parent) == PID else int(parent), int(os.environ.get("RANK", -1)) if is_rank else -1, COMMAND)
    started.append(True)


atexit.register(at_exit)
if TAKES_NOTES and os.getppid() != SUPERVISOR:
    for name in ("_exit", "execv", "execve"):
        note_calls_of(name)
