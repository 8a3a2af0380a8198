"""The part of the supervisor's hook that proves that the main thread waits for what no thread can bring about.

A thread can release only a lock, a queue or an event that it can get at. In doubt, nothing is proven.
"""

import _signal  # type: ignore[import-not-found]
import gc
import sys
from _weakref import ReferenceType
from opcode import opname

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import CodeType, FrameType
    from typing import Any

MOST_OBJECTS = 200_000
UNTIMED_CALLS = (".acquire()", ".acquire(True)", ".__enter__()", ".get()", ".get(block=True)")
# In these, a thread outside Python ends the wait, and has no frame to show that.
CALLED_BACK_IN = ("/torch/distributed/rpc/", "/torch/futures/", "/awscrt/", "/s3transfer/", "/ray/", "/grpc/")
Function, Module = type(lambda: 0), type(sys)


def value_of(expression: str, frame: "FrameType") -> "Any":
    """Follows a dotted name without running any code."""
    name, *attributes = expression.strip().split(".")
    found = frame.f_locals.get(name, frame.f_globals.get(name))
    for attribute in attributes:
        found = getattr(found, "__dict__", {}).get(attribute, vars(type(found)).get(attribute))
    return found


def blocks(thing: "Any") -> bool:
    kind = f"{type(thing).__module__}.{type(thing).__name__}"
    if kind == "_queue.SimpleQueue":
        return bool(thing.empty())
    return kind in ("_thread.lock", "_thread.RLock") and repr(thing).startswith("<locked")


def is_entering(frame: "FrameType") -> bool:
    return opname[frame.f_code.co_code[frame.f_lasti]] in ("SETUP_WITH", "BEFORE_WITH")


def awaited_at_line(frame: "FrameType", line: str) -> "list[Any]":
    """A call into C has no frame, so the line must be nothing but that call."""
    statement = line.partition("#")[0].strip()
    expressions = []
    if statement.startswith("with "):
        header, _, body = statement[5:].partition(":")
        if not body or is_entering(frame):
            expressions = [part.partition(" as ")[0] for part in header.split(",")]
    elif statement.endswith(UNTIMED_CALLS) and statement.count("(") == 1 and ";" not in statement:
        expressions = [statement.rpartition(".")[0].replace("=", " ").split()[-1]]
    return [thing for thing in (value_of(each, frame) for each in expressions) if blocks(thing)]


def awaited_by(frame: "FrameType", read_line: "Callable[[str, int], str]") -> "list[Any]":
    """The objects and threads that a thread waits for with no timeout. Empty if it can get on by itself."""
    code = frame.f_code
    caller: FrameType | None = frame
    while caller is not None:
        if any("-packages" + package in caller.f_code.co_filename for package in CALLED_BACK_IN):
            return []
        caller = caller.f_back
    if code.co_filename.endswith("/threading.py"):
        if code.co_name == "_shutdown":
            threads = frame.f_globals["_active"].values()
            return [each for each in threads if not each.daemon and each is not frame.f_globals["_main_thread"]]
        waits = {"wait": "Condition", "join": "Thread", "_wait_for_tstate_lock": "Thread"}
        if code.co_name in waits:
            local = frame.f_locals
            is_untimed = local.get("timeout") is None or (code.co_name.startswith("_") and local["timeout"] == -1)
            is_that = issubclass(type(local["self"]), frame.f_globals[waits[code.co_name]])
            return [local["self"]] if is_untimed and is_that else []
    return awaited_at_line(frame, read_line(code.co_filename, frame.f_lineno or 1))


def names_in(code: "CodeType") -> "set[str]":
    return set(code.co_names).union(*(names_in(inner) for inner in code.co_consts if type(inner) is type(code)))


def named_by(code: "CodeType", spaces: "list[Any]", near: "list[Any]") -> "Iterator[Any]":
    """What the code can look up in its globals, and in the modules that those and `near` hold."""
    # Its table of all threads would lead everywhere.
    if code.co_filename.endswith("/threading.py"):
        return
    names, modules = names_in(code), set()
    spaces += [vars(each) for each in near if issubclass(type(each), Module)]
    spaces += [vars(sys.modules[name]) for name in names if issubclass(type(sys.modules.get(name)), Module)]
    for space in spaces:
        for thing in [space[name] for name in names if name in space]:
            if not issubclass(type(thing), Module):
                yield thing
            elif id(thing) not in modules:
                modules.add(id(thing))
                spaces.append(vars(thing))


def held_by(frame: "FrameType | None") -> "Iterator[Any]":
    # tqdm's thread only draws its bars again, but through them it could get at all of a trainer's objects.
    while frame is not None and not frame.f_code.co_filename.endswith("/tqdm/_monitor.py"):
        local = [] if frame.f_locals is frame.f_globals else list(frame.f_locals.values())
        yield from local
        yield from named_by(frame.f_code, [frame.f_globals], local)
        frame = frame.f_back


def explore(pending: "list[Any]", reached: "dict[int, Any]") -> None:
    while pending:
        thing = pending.pop()
        kind = type(thing)
        if id(thing) in reached or issubclass(kind, Module):
            continue
        reached[id(thing)] = thing
        if len(reached) + (len(thing) if kind in (list, tuple, dict, set) else 0) > MOST_OBJECTS:
            raise OverflowError
        if kind is Function:
            own = [thing.__closure__, thing.__defaults__, thing.__kwdefaults__, thing.__dict__]
            pending += [*own, *named_by(thing.__code__, [thing.__globals__], [])]
        else:
            pending += [ReferenceType.__call__(thing)] if issubclass(kind, ReferenceType) else gc.get_referents(thing)


def is_in_dead_end(main: int, frames: "dict[int, FrameType]", read_line: "Callable[[str, int], str]") -> bool:
    if not awaited_by(frames[main], read_line):
        return False
    waiting = {thread: awaited_by(frame, read_line) for thread, frame in frames.items()}
    reached: dict[int, Any] = {}
    explore([_signal.getsignal(number) for number in range(1, _signal.NSIG)], reached)
    thread_class = getattr(sys.modules.get("threading"), "Thread", ())

    def may_come(thing: "Any") -> bool:
        return thing.ident not in waiting if issubclass(type(thing), thread_class) else id(thing) in reached

    while main in waiting:
        free = [thread for thread, things in waiting.items() if all(map(may_come, things))]
        if not free:
            return True
        for thread in free:
            del waiting[thread]
            explore([] if thread == main else list(held_by(frames[thread])), reached)
    return False
