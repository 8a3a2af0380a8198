"""Lets the TrainingJob supervisor see where this Python process is. TRAINING_STACKS=off leaves it out.

A thread waits for signals that are sent to it alone, so no call of the script is ever interrupted. It answers
in two unnamed files, which the supervisor reads through /proc. It runs in any Python from 3.6, and imports only
what is built in.
"""

import _signal  # type: ignore[import-not-found]
import _thread
import atexit
import gc
import os
import sys
import time

# By name, since gevent replaces these.
from _thread import allocate_lock, get_ident, start_new_thread

try:
    import faulthandler
except ImportError:
    pass  # An isolated subinterpreter has none, and so gets no agent.

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

# The supervisor knows these too. The last is for when the GIL cannot be had.
SAVE, SAVE_AND_STOP, DUMP, SAMPLE, DUMP_WITHOUT_GIL = 59, 60, 61, 62, 63
REQUESTS = {SAVE, SAVE_AND_STOP, DUMP, SAMPLE}
# Uneven, so as not to fall in step with the training.
SAMPLE_INTERVALS = (0.083, 0.127, 0.097, 0.113, 0.071, 0.109, 0.103)
SAMPLING_LASTS = 30
STATE_BYTES = 160
MOST_PLACES_KEPT = 10000
SECONDS_STILL_BEFORE_ASKING_NCCL = SECONDS_STILL_BEFORE_A_PROOF = 2

COLLECTIVES = (
    "/torch/distributed/distributed_c10d.py",
    "/horovod/torch/mpi_ops.py",
    "/jax/experimental/multihost_utils.py",
)
WAIT_WHILE_ASLEEP = ("/torch/autograd/", "/torch/nn/parallel/", "/torch/distributed/fsdp/")
MPI_CALLS = (
    *("barrier", "bcast", "reduce", "allreduce", "gather", "allgather", "scatter", "alltoall", "gatherv"),
    *("allgatherv", "scatterv", "alltoallv", "sendrecv", "recv", "send", "wait", "waitall"),
)
JAX_WAITS = ("_value", "block_until_ready", "try_to_block")
DEVICE_CALLS = ("item", "cpu", "tolist", "to", "cuda", "synchronize", "_cuda_synchronize")


class ScratchFile:
    def __init__(self, purpose: str, flags: int = 0) -> None:
        path = f"/dev/shm/trainingjob-{purpose}-{os.getpid()}"
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | flags, 0o600)
        os.unlink(path)
        self.identity = os.fstat(self.descriptor)

    def is_ours(self) -> bool:
        """A script may close every descriptor, and then get this number for a file of its own."""
        try:
            return os.path.samestat(os.fstat(self.descriptor), self.identity)
        except OSError:
            return False

    def close(self) -> None:
        if self.is_ours():
            os.close(self.descriptor)


def top_frames() -> "dict[int, FrameType]":
    # In these versions a collection inside the call can deadlock: python/cpython#106883.
    pauses_gc = (3, 11) <= sys.version_info[:3] < (3, 11, 9) and gc.isenabled()
    if pauses_gc:
        gc.disable()
    try:
        return sys._current_frames()
    finally:
        if pauses_gc:
            gc.enable()


def read_line(path: str, number: int) -> str:
    try:
        with open("/proc/self/cmdline" if path == "<string>" else path, "rb") as source:
            text = source.read()
        text = text.split(b"\0-c\0")[1].partition(b"\0")[0] if path == "<string>" else text
        return text.split(b"\n", number)[number - 1].decode(errors="replace")
    except (OSError, IndexError):
        return ""


def activity_at(path: str, function: str, number: int) -> "tuple[str, str]":
    """What a thread at that place is doing, and the name of the call if it may be waiting in one."""
    if path.endswith(COLLECTIVES):
        return "Waits", function
    if any(part in path for part in WAIT_WHILE_ASLEEP):
        return "WaitsIfAsleep", "backward" if "autograd" in path else function
    if "/jax/_src/" in path and function in JAX_WAITS:
        return "WaitsIfInJaxGroup", "block_until_ready"
    if path.endswith(("/socket.py", "/ssl.py")):
        return "Transfers", ""
    if path.endswith("/threading.py"):
        return "AwaitsThread", ""
    # A call into C has no frame, so only the line can tell.
    line = read_line(path, number)
    if "sleep(" in line:
        return "Sleeps", ""
    if ".block_until_ready(" in line:
        return "WaitsIfInJaxGroup", "block_until_ready"
    if ".wait()" in line and "torch.distributed" in sys.modules:
        return "WaitsIfAsleep", "wait"
    if "mpi4py.MPI" in sys.modules:
        # Other libraries have a reduce or a gather too, so in lower case only a communicator's counts.
        for name in (*map(str.capitalize, MPI_CALLS), *(MPI_CALLS if "comm" in line.lower() else ())):
            if f".{name}(" in line:
                return "Waits", name
    call = next((name for name in DEVICE_CALLS if f".{name}(" in line), "")
    return ("WaitsIfOnGpu", call) if call else ("Works", "")


def is_asleep() -> bool:
    with open(f"/proc/self/task/{os.getpid()}/stat", "rb", buffering=0) as stat:
        return stat.read(64).rpartition(b") ")[2].startswith(b"S")


def rank_in_group() -> int:
    group = getattr(getattr(sys.modules.get("torch.distributed.distributed_c10d"), "_world", None), "default_pg", None)
    if group is None and ("mpi4py.MPI" in sys.modules or "horovod" in sys.modules):
        return int(os.environ.get("PMIX_RANK") or os.environ.get("PMI_RANK") or os.environ.get("HOROVOD_RANK") or -1)
    return -1 if group is None else int(group.rank())


def nccl_counts() -> "list[tuple[str, str]]":
    """For each group, the last collective that was launched and the last that has ended. Empty if that is unknown."""
    try:
        torch = sys.modules["torch"]
        c10d = torch._C._distributed_c10d
        # Before PyTorch 2.8, and on AMD's GPUs, this call does more than read counters.
        if not (torch.version.cuda and hasattr(c10d, "_dump_fr_trace_json")):
            return []
        groups = sys.modules["json"].loads(c10d._dump_nccl_trace_json(includeCollectives=False))["pg_status"]
        return [(group["last_enqueued_collective"], group["last_completed_collective"]) for group in groups.values()]
    except Exception:
        return []


def run_part(name: str) -> "dict[str, Any]":
    if name not in parts:
        path = os.path.join(os.path.dirname(__file__), name)
        with open(path, "rb") as source:
            names = {"__file__": path, "__name__": "trainingjob"}
            exec(compile(source.read(), path, "exec"), names)
        parts[name] = names
    return parts[name]


def note_dead_thread(arguments: "Any") -> None:
    name, error = getattr(arguments.thread, "name", ""), arguments.exc_type
    if error is not SystemExit:
        dead_threads[:] = [f", and the thread {name} has died of {error.__name__}"]
    print_thread_error(arguments)


def dead_end_of(main_thread: int) -> bytes:
    """The line that ends a dump, if no thread can end the main thread's wait."""
    try:
        frames = top_frames()
        del frames[get_ident()]
        if run_part("dead_end.py")["is_in_dead_end"](main_thread, frames, read_line):
            return f"Dead end: no living thread can end that wait{''.join(dead_threads)}\n".encode(errors="replace")
    except Exception:
        pass  # Such as where there are too many objects to look through.
    return b""


class ImportWatcher:
    """An import finder that finds nothing. It is asked at each import, and so sees a library's parts load."""

    def __init__(self) -> None:
        lightning = ("_TrainingEpochLoop", "trainers.py", "watch_lightning")
        self.awaited = {
            "torch.distributed.distributed_c10d": ("_update_default_pg", "torch_hooks.py", "watch_joins"),
            "torch.optim.optimizer": ("register_optimizer_step_post_hook", "torch_hooks.py", "count_steps"),
            "transformers.trainer_callback": ("CallbackHandler", "trainers.py", "watch_transformers"),
            "lightning.pytorch.loops.training_epoch_loop": lightning,
            "pytorch_lightning.loops.training_epoch_loop": lightning,
        }

    def find_spec(self, *_: object, **__: object) -> None:
        for name, (needed, part, action) in list(self.awaited.items()):
            if hasattr(sys.modules.get(name), needed) and self.awaited.pop(name, None) is not None:
                try:
                    run_part(part)[action](sys.modules[name])
                except Exception:
                    pass  # The library then runs as it would alone.


class Sampler:
    """Follows the main thread: how much it waits for its peers or its GPU, and for how long it has not moved."""

    def __init__(self) -> None:
        self.main_thread = get_ident()
        self.places: dict[tuple[str, str, int], tuple[str, str]] = {}
        self.positions: dict[int, tuple[int, int]] = {}
        self.sampled = self.waited = self.stir = 0.0
        self.moved_at = time.monotonic()
        self.activity, self.call = "Works", ""
        self.counts: list[tuple[str, str]] = []

    def look_up(self, place: "tuple[str, str, int]") -> "tuple[str, str]":
        if place not in self.places and len(self.places) < MOST_PLACES_KEPT:
            self.places[place] = activity_at(*place)
        return self.places.get(place, ("Works", ""))

    def by_nccl(self, by_line: str) -> str:
        """Any line that touches a tensor may wait for the GPU, and the GPU for its peers or for its own work."""
        if time.monotonic() - self.moved_at < SECONDS_STILL_BEFORE_ASKING_NCCL or is_asleep():
            return by_line
        earlier, self.counts = self.counts, nccl_counts()
        if self.counts != earlier:
            self.moved_at = time.monotonic()
        if any(launched != ended for launched, ended in self.counts):
            self.call = self.call or "NCCL"
            return "AwaitsGpu"
        return "Works" if self.counts else by_line

    def sample(self, elapsed: float) -> None:
        # A frame keeps its tensors alive, so none is held across a call that lets the script go on.
        frames = top_frames()
        del frames[get_ident()]
        positions = {thread: (id(f.f_code), f.f_lasti) for thread, f in frames.items()}
        places = {thread: (f.f_code.co_filename, f.f_code.co_name, f.f_lineno or 1) for thread, f in frames.items()}
        del frames

        # Other threads count only if they move all the time, as in a compilation, and not if they merely poll.
        self.stir = 0.8 * self.stir + 0.2 * (positions != self.positions)
        if self.stir > 0.5 or positions.get(self.main_thread) != self.positions.get(self.main_thread):
            self.moved_at = time.monotonic()
        self.positions = positions

        activity, self.call = self.look_up(places.pop(self.main_thread, ("", "", 1)))
        if activity == "WaitsIfAsleep":
            activity = "Waits" if is_asleep() else "Works"
        elif activity == "WaitsIfOnGpu":
            activity = "AwaitsGpu" if getattr(sys.modules.get("torch.cuda"), "_initialized", False) else "Works"
        elif activity == "WaitsIfInJaxGroup":
            group = getattr(sys.modules.get("jax._src.distributed"), "global_state", None)
            activity = "AwaitsGpu" if (getattr(group, "num_processes", 1) or 1) > 1 else "Works"
        elif activity == "AwaitsThread":
            others = {self.look_up(place)[0] for place in places.values() if "-packages/" not in place[0]}
            activity = next((each for each in ("Sleeps", "Transfers") if each in others), "Works")
        if activity in ("Works", "AwaitsGpu"):
            activity = self.by_nccl(activity)
        self.activity = activity
        self.sampled += elapsed
        # A sample that comes late has been kept from the GIL by the script's own work.
        self.waited += min(elapsed, 2 * max(SAMPLE_INTERVALS)) if activity in ("Waits", "AwaitsGpu") else 0

    def describe(self) -> str:
        spans = (self.sampled, self.waited, time.monotonic() - self.moved_at)
        return " ".join([*(str(int(1000 * span)) for span in spans), self.activity, self.call[:40] or "-"])


class Agent:
    def __init__(self, has_inherited_rank: bool = False) -> None:
        self.has_inherited_rank = has_inherited_rank
        faulthandler.unregister(DUMP_WITHOUT_GIL)
        self.state, self.stacks = ScratchFile("state"), ScratchFile("stacks", os.O_APPEND)
        self.sampler = Sampler()
        self.thread = 0
        self.stopping = False
        self.serving = allocate_lock()
        faulthandler.register(DUMP_WITHOUT_GIL, self.stacks.descriptor, all_threads=True)
        # The thread inherits this mask, and so can take no signal that is meant for the script.
        mask = _signal.pthread_sigmask(
            _signal.SIG_BLOCK, {*range(1, 32), *range(_signal.SIGRTMIN, 65)} - {DUMP_WITHOUT_GIL}
        )
        try:
            self.serving.acquire()
            self.thread = start_new_thread(self.run, ())
        finally:
            _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)

    def publish(self, state: str) -> None:
        if self.state.is_ours():
            os.pwrite(self.state.descriptor, state.encode().ljust(STATE_BYTES), 0)

    def publish_state(self, thread_id: str) -> None:
        rank = -1 if self.has_inherited_rank else rank_in_group()
        abilities = parts["trainers.py"]["abilities"]() if "trainers.py" in parts else 0
        self.publish(f"{thread_id} {rank} {self.sampler.describe()} {abilities}")

    def serve(self) -> None:
        thread_id = os.readlink("/proc/thread-self").rpartition("/")[2]
        sampled_at = sample_until = 0.0
        for turn in range(sys.maxsize):
            sampling = time.monotonic() < sample_until
            if not sampling or turn % len(SAMPLE_INTERVALS) == 0:
                self.publish_state(thread_id)
            timeout = SAMPLE_INTERVALS[turn % len(SAMPLE_INTERVALS)] if sampling else 86400
            received = _signal.sigtimedwait(REQUESTS, timeout)
            if self.stopping:
                return
            if received and received.si_signo in (SAVE, SAVE_AND_STOP):
                run_part("trainers.py")["ask"](stops=received.si_signo == SAVE_AND_STOP)
            now = time.monotonic()
            self.sampler.sample(now - sampled_at if sampling else 0)
            sampled_at = now
            if received and received.si_signo == SAMPLE:
                sample_until = now + SAMPLING_LASTS
            if received and received.si_signo == DUMP and self.stacks.is_ours():
                faulthandler.dump_traceback(self.stacks.descriptor, all_threads=True)
                self.publish_state(thread_id)
                stands = not sampling or now - self.sampler.moved_at >= SECONDS_STILL_BEFORE_A_PROOF
                os.write(self.stacks.descriptor, (dead_end_of(self.sampler.main_thread) if stands else b"") + b"End\n")

    def run(self) -> None:
        try:
            self.serve()
        except Exception:
            pass  # Nothing of ours may show in the script's output.
        finally:
            self.stopping = True
            try:
                self.publish("")
            except OSError:
                pass
            self.serving.release()

    def stop(self) -> None:
        """A thread that wakes while the interpreter shuts down can abort the process."""
        if not self.stopping:
            self.stopping = True
            _signal.pthread_kill(self.thread, DUMP)
            self.serving.acquire(timeout=1)


agents: "list[Agent]" = []
parts: "dict[str, dict[str, Any]]" = {}
dead_threads: "list[str]" = []


def start_agent(has_inherited_rank: bool = False) -> None:
    try:
        agents.append(Agent(has_inherited_rank))
    except Exception:
        pass  # With no /dev/shm or no thread to spare, the script runs as it would alone.


def stop_agent() -> None:
    while agents:
        agents.pop().stop()


def replace_agent_in_child() -> None:
    if not agents:
        return
    parents = agents.pop()
    # A DataLoader's worker trains nothing.
    parts.get("trainers.py", {}).get("present", []).clear()
    faulthandler.unregister(DUMP_WITHOUT_GIL)
    parents.state.close()
    parents.stacks.close()
    # The first is about to run another program. The second ends with its last thread, which would be ours.
    if sys._getframe(1).f_globals.get("__name__") != "subprocess" and get_ident() == parents.sampler.main_thread:
        start_agent(has_inherited_rank=rank_in_group() >= 0)


def step_aside() -> None:
    """Leaves the import path as it would have been, and loads the sitecustomize that this one hides."""
    folder = os.path.dirname(__file__)
    # The slash says that PYTHONPATH was empty. A script's `PYTHONPATH=$PYTHONPATH:x` then added the working directory.
    entries = os.environ.get("PYTHONPATH", "").split(":")
    if folder in sys.path:
        place = sys.path.index(folder)
        sys.path[place : place + 1] = [os.getcwd()] if folder + "/" in entries and len(entries) > 1 else []
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


def each_first_part(action: "Any") -> None:
    for name in ("saves.py", "notes.py") if "TRAININGJOB_SAVES" in os.environ else ("notes.py",):
        try:
            action(run_part(name))
        except Exception:
            pass  # The script then keeps the save that it was given, or the supervisor goes by the log.


def wait_warm() -> None:
    """Nothing may get past this before the attempt has begun, or the script would run."""
    try:
        run_part("warm.py")["warm_up"](run_part("warm_ranks.py")["Ranks"])
    except BaseException:
        os._exit(75)


def prepare() -> None:
    each_first_part(lambda _: None)
    sys.meta_path.insert(0, ImportWatcher())
    start_agent()
    atexit.register(stop_agent)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=replace_agent_in_child)


# The module threading takes its excepthook from here, when it is imported.
if hasattr(_thread, "_excepthook"):
    print_thread_error, _thread._excepthook = _thread._excepthook, note_dead_thread
try:
    prepare()
    step_aside()
finally:
    if "TRAININGJOB_GATE" in os.environ:
        wait_warm()
    each_first_part(lambda part: part["begin"]())
