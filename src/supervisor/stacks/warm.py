"""The part of the supervisor's hook that does a script's first imports before its attempt. See warm/rehearsal.h.

It runs before Python opens the script, and returns only when the attempt begins. If anything that the imports have
read is different by then, the command starts afresh in this process.
"""

import sys

LOADED_EARLIER = set(sys.modules)

import ast  # noqa: E402
import builtins  # noqa: E402
import io  # noqa: E402
import os  # noqa: E402
import select  # noqa: E402
import time  # noqa: E402
import weakref  # noqa: E402

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterator
    from typing import Any, NoReturn

GATE = int(os.environ.pop("TRAININGJOB_GATE"))
REHEARSAL = int(os.environ.pop("TRAININGJOB_REHEARSAL", 0))
PASSED_IMPORTS = int(os.environ.pop("TRAININGJOB_IMPORTS", 0))
FIRST_VARIABLES = dict(os.environ)
# The operator and torchrun set these, and no library's C code reads them as it loads.
VARIABLES_OF_AN_ATTEMPT = (
    *("TRAINING", "KUBEFLOW_TRAINER_", "TF_CONFIG", "JAX_", "SLURM_", "DMLC_", "TPU_WORKER_"),
    *("PET_", "TORCHELASTIC_", "MASTER_", "NODE_RANK", "RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "GROUP_", "ROLE_"),
)
# The supervisor takes this for "the command cannot start yet".
TEMPORARY_FAILURE = 75
# Python's own modules run these, to find a library or to name the processor.
PROGRAMS_THAT_ONLY_TELL = ("ldconfig", "uname", "lscpu")
TEMPORARY = os.environ.get("TMPDIR", "/tmp").rstrip("/")
SECONDS_OF_A_TURN, REST_FOR_EACH_SECOND_WAITED = 0.05, 3

if REHEARSAL:
    del sys.argv[0]
    del sys.argv[1 : 1 + (sys.argv[0] == "-m")]
with open("/proc/self/cmdline", "rb") as source:
    TARGET = os.fsdecode(source.read()).split("\0")[-1 - len(sys.argv)]
IS_MODULE = sys.argv[0] == "-m"
SCRIPTS_FOLDER = os.getcwd() if IS_MODULE else os.path.dirname(os.path.realpath(TARGET))


def give_up() -> "NoReturn":
    os._exit(TEMPORARY_FAILURE)


def read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def folders_installed_from_source() -> "tuple[str, ...]":
    """What `pip install .` has put among the packages is the user's own code."""
    found = []
    for site in (path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)):
        for record in (f"{site}/{name}/" for name in os.listdir(site) if name.endswith(".dist-info")):
            # conda's packages name a folder too, but one on the machine that built them.
            if os.path.isdir(read(record + "direct_url.json").partition('"file://')[2].partition('"')[0]):
                names = {line.partition(",")[0].partition("/") for line in read(record + "RECORD").splitlines()}
                found += [f"{site}/{name}{slash}" for name, slash, _ in names]
    return tuple(set(found))


OWN_PACKAGES = folders_installed_from_source()


def is_installed(path: str) -> bool:
    in_package = "/site-packages/" in path or "/dist-packages/" in path
    in_python = path.startswith(os.path.dirname(os.__file__) + "/") or not os.path.isabs(path)
    return (in_package or in_python) and not path.startswith(OWN_PACKAGES)


def find(name: str, path: "Any" = None) -> "Any":
    finders = (each for each in sys.meta_path if not isinstance(each, Watch) and hasattr(each, "find_spec"))
    return next(filter(None, (each.find_spec(name, path) for each in finders)), None)


def origin_of(name: str) -> "str | None":
    spec = find(name)
    return spec and (spec.origin or "")


def leading_imports(path: str, above: "tuple[str, ...]" = ()) -> "Generator[ast.stmt, None, bool]":
    """Those that run before any other statement of the user's. Returns whether the file holds nothing else."""
    if path in above or (above and not path.endswith(".py")):
        return path in above
    with open(path, "rb") as source:
        statements = ast.parse(source.read()).body
    for statement in statements:
        if isinstance(statement, ast.Import):
            parts: list[tuple[str, ast.stmt]] = [(each.name, ast.Import([each])) for each in statement.names]
        elif isinstance(statement, ast.ImportFrom) and not statement.level:
            parts = [(statement.module or "", statement)]
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            continue
        else:
            return False
        for name, part in parts:
            if is_installed(origin_of(name.partition(".")[0]) or "/"):
                yield ast.copy_location(part, statement)
            else:
                yield from imports_of_own_module(name, (*above, path))
                return False
    return True


def imports_of_own_module(name: str, above: "tuple[str, ...]" = ()) -> "Iterator[ast.stmt]":
    path, parts = None, name.split(".")
    for length in range(1, len(parts) + 1):
        spec = find(".".join(parts[:length]), path)
        if not spec or (spec.origin and not (yield from leading_imports(spec.origin, above))):
            return
        path = list(spec.submodule_search_locations or ())


def first_imports(count: int) -> "Iterator[ast.stmt]":
    from itertools import islice

    if IS_MODULE and TARGET == "torch.distributed.run":
        return iter(ast.parse("import torch.distributed.launcher.api").body)
    return islice(imports_of_own_module(TARGET) if IS_MODULE else leading_imports(TARGET), count)


def stamp_of(path: str) -> "tuple[int, int, int] | None":
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


class Listed(str):
    """A variable's name or value that came from going through all of them, which is no reading unless it is kept."""


class Watch:
    """Notes what the imports read, keeps the user's code out of them, and has them give way to the training."""

    def __init__(self) -> None:
        self.stamps = {path: stamp_of(path) for path in sys.path if is_installed(path + "/")}
        self.origins = {name: origin_of(name) for name in set(sys.modules) - LOADED_EARLIER if "." not in name}
        self.variables: set[str] = set()
        self.listed: list[weakref.ref[Listed]] = []
        self.has_read_arguments = False
        self.turn = time.monotonic(), time.thread_time()
        self.usual = type(os.environ), sys.argv, builtins.open

    def find_spec(self, name: str, path: "Any" = None, _: object = None) -> "Any":
        self.give_way()
        spec = find(name, path)
        if path is None:
            self.origins.setdefault(name, spec and (spec.origin or ""))
        if spec and spec.has_location:
            if not is_installed(spec.origin):
                give_up()
            self.note_file(spec.origin)
        return spec

    def give_way(self) -> None:
        """A lower priority could not be undone. So it rests whenever it has had to wait for a core or a disk."""
        elapsed, worked = time.monotonic() - self.turn[0], time.thread_time() - self.turn[1]
        if elapsed >= SECONDS_OF_A_TURN:
            if select.select([GATE], [], [], max(elapsed - worked, 0) * REST_FOR_EACH_SECOND_WAITED)[0]:
                give_up()
            self.turn = time.monotonic(), time.thread_time()

    def note_file(self, path: str) -> None:
        if not path.startswith(("/proc/", "/sys/", "/dev/")):
            self.stamps.setdefault(path, stamp_of(path))

    def listing(self, text: str) -> Listed:
        self.listed.append(weakref.ref(listed := Listed(text)))
        return listed

    def begin(self) -> None:
        watch, (environment, _, usual_open) = self, self.usual

        class Variables(environment):  # type: ignore[misc, valid-type]
            def __iter__(self) -> "Iterator[str]":
                names = super().__iter__()
                return (watch.listing(name) if name.startswith(VARIABLES_OF_AN_ATTEMPT) else name for name in names)

            def __getitem__(self, name: str) -> "Any":
                if isinstance(name, Listed):
                    return watch.listing(super().__getitem__(name))
                watch.variables.add(name)
                return super().__getitem__(name)

            def __setitem__(self, name: str, value: str) -> None:
                watch.variables.add(name)
                super().__setitem__(name, value)

        class Arguments(list):  # type: ignore[type-arg]
            def __getitem__(self, index: "Any") -> "Any":
                watch.has_read_arguments |= index != 0 and watch in sys.meta_path
                return super().__getitem__(index)

            def __iter__(self) -> "Iterator[str]":
                return iter(self[:])

            def __contains__(self, word: object) -> bool:
                return word in self[:]

        class Opener:
            """Like open, and unlike a function, it does not bind to a class that keeps it."""

            def __call__(self, file: "Any", mode: str = "r", *arguments: "Any", **options: "Any") -> "Any":
                if builtins.open is self and "r" in mode and not isinstance(file, int):
                    watch.note_file(os.path.abspath(os.fsdecode(file)))
                return usual_open(file, mode, *arguments, **options)

        os.environ.__class__, sys.argv = Variables, Arguments(sys.argv)
        builtins.open = io.open = Opener()
        sys.meta_path.insert(1, self)  # After the hook's own, which finds nothing.

    def end(self) -> None:
        sys.meta_path.remove(self)
        os.environ.__class__, _, builtins.open = self.usual
        io.open = builtins.open
        with open("/proc/self/maps") as maps:
            for library in {line.split()[-1] for line in maps if ".so" in line}:
                self.note_file(library)

    def still_holds(self, variables: "set[str]", arguments: "list[str]") -> bool:
        from importlib import invalidate_caches

        invalidate_caches()
        return (
            all(name.startswith(VARIABLES_OF_AN_ATTEMPT) and name not in self.variables for name in variables)
            and not any(listed() is not None for listed in self.listed)
            and not (self.has_read_arguments and arguments != sys.argv[1:])
            and all(stamp_of(path) == stamp for path, stamp in self.stamps.items())
            and all(origin_of(name) == origin for name, origin in self.origins.items())
        )


def has_noted_the_time(modules: "set[str]", since: float) -> bool:
    """Megatron does, and counts its time limit from then. logging only dates its lines by it."""
    wall, steady = time.time(), time.monotonic()
    for name in modules - {"logging"}:
        for value in list(getattr(sys.modules[name], "__dict__", {}).values()):
            kind = type(value)
            if kind.__name__ == "datetime" and abs(kind.now(value.tzinfo) - value).total_seconds() <= steady - since:
                return True
            if kind is float and (since <= value <= steady or 0 <= wall - value <= steady - since):
                return True
    return False


def forbid_side_effects(event: str, arguments: "tuple[Any, ...]") -> None:
    """For the rehearsal alone, since an audit hook cannot be removed, and slows Python down."""
    runs_program = event in ("subprocess.Popen", "os.posix_spawn")
    if event in ("os.system", "os.exec", "os.fork") or (
        runs_program and os.path.basename(arguments[0]) not in PROGRAMS_THAT_ONLY_TELL
    ):
        give_up()
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    changes = is_write or event in ("os.remove", "os.rename", "os.truncate", "shutil.rmtree")
    if (changes or event in ("os.listdir", "os.scandir")) and not isinstance(arguments[0], int):
        path = os.path.abspath(os.fsdecode(arguments[0] or "."))
        is_temporary = os.path.dirname(path) == TEMPORARY or path.startswith(TEMPORARY + "/tmp")
        is_scratch = "/__pycache__/" in path or path == os.devnull or is_temporary
        is_systems = (
            is_installed(path + "/") or path in sys.path or path.startswith(("/proc/", "/sys/", "/usr/", "/dev"))
        )
        if not (is_scratch or (is_systems and not changes)):
            give_up()


def do_imports(watch: Watch) -> "list[str]":
    done = []
    statements = list(first_imports(PASSED_IMPORTS or sys.maxsize))
    if REHEARSAL:
        sys.addaudithook(forbid_side_effects)
    watch.begin()
    for statement in statements:
        began, earlier = time.monotonic(), set(sys.modules)
        exec(compile(ast.Module([statement], []), TARGET, "exec"), {"__name__": "__main__"})
        if sys.path[0] != SCRIPTS_FOLDER or (REHEARSAL and has_noted_the_time(set(sys.modules) - earlier, began)):
            give_up()
        done.append(ast.dump(statement))
        if REHEARSAL:
            os.write(REHEARSAL, b".")
    watch.end()
    return done


def await_attempt() -> "tuple[list[str], dict[str, str]]":
    """The message has the number of words, the words and the variables, each before a zero, and then another zero."""
    os.write(GATE, b".")
    with open(GATE, "rb") as gate:
        message = os.fsdecode(gate.read())
    if not message.endswith("\0\0"):
        give_up()
    count, *fields = message[:-2].split("\0")
    return fields[: int(count)], dict(field.split("=", 1) for field in fields[int(count) :])


def warm_up(start_workers: "Any") -> None:
    os.set_inheritable(GATE, False)
    sys.path.insert(0, SCRIPTS_FOLDER)
    watch = Watch()
    done = do_imports(watch)
    if REHEARSAL:
        os._exit(0)
    workers = start_workers(TARGET, FIRST_VARIABLES)
    words, variables = await_attempt()
    try:
        with open(f"/proc/{os.getppid()}/oom_score_adj") as parents, open("/proc/self/oom_score_adj", "w") as own:
            own.write(parents.read())
    except OSError:
        pass  # Then it was never raised.
    # Python and a shell add variables of their own as they start.
    names = {*variables, *(name for name in FIRST_VARIABLES if name.startswith(VARIABLES_OF_AN_ATTEMPT))}
    changed = {name for name in names if variables.get(name) != FIRST_VARIABLES.get(name)}
    try:
        place = next(index for index, word in enumerate(words) if word and TARGET.endswith(word))
        fits = watch.still_holds(changed, words[place + 1 :]) and done == [*map(ast.dump, first_imports(len(done)))]
    except Exception:
        fits = False
    if not fits:
        workers.dismiss()
        os.execvpe(words[0], words, variables)
    for name in changed:
        os.environ.pop(name, None)
    os.environ.update({name: variables[name] for name in changed & set(variables)})
    original_words = getattr(sys, "orig_argv", [])
    original_words[len(original_words) + 1 - len(sys.argv) :] = sys.argv[1:] = words[place + 1 :]
    watch.usual[1][:] = sys.argv
    sys.argv = watch.usual[1]
    del sys.path[0]  # Python is about to put it there.
