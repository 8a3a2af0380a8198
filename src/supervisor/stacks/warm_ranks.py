"""The part of the supervisor's hook with which a warm torchrun has its ranks warm too. They are its own children."""

import os
import select
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SUPERVISOR = os.path.join(os.path.dirname(os.path.dirname(__file__)), "supervisor")
HANDLERS = "torch.distributed.elastic.multiprocessing.subprocess_handler.subprocess_handler"


def torchruns_options() -> "Any":
    """Its module must not be imported before `python -m` runs it."""
    from importlib.util import find_spec, module_from_spec

    run = sys.modules.get("torch.distributed.run")
    if run is None:
        spec: Any = find_spec("torch.distributed.run")
        spec.loader.exec_module(run := module_from_spec(spec))
    return run.parse_args(sys.argv[1:])


class Ranks:
    def __init__(self, target: str, variables: "dict[str, str]") -> None:
        self.waiting: dict[str, tuple[Any, Any]] = {}
        if os.path.basename(target) in ("torchrun", "torch.distributed.run"):
            try:
                self.start(torchruns_options(), sys.modules[HANDLERS].SubprocessHandler, variables)
            except (Exception, SystemExit):
                self.dismiss()  # Such as where it would have to ask the GPUs how many ranks there are.

    def start(self, options: "Any", handlers: "Any", variables: "dict[str, str]") -> None:
        import socket
        import subprocess

        if options.no_python or options.run_path:
            return
        count, node = int(options.nproc_per_node), int(options.node_rank)
        self.head = [os.environ.get("PYTHON_EXEC", sys.executable), "-u", *["-m"] * options.module]
        words = [SUPERVISOR, "warm", *self.head, options.training_script, *options.training_script_args]
        # A wrong guess at what torchrun will set only costs that rank its warm start.
        shared = {"TORCH_NCCL_ASYNC_ERROR_HANDLING": "1", **({"OMP_NUM_THREADS": "1"} if count > 1 else {})}
        shared.update({**variables, **os.environ, "LOCAL_WORLD_SIZE": str(count)})
        shared["WORLD_SIZE"] = str(count * int(options.nnodes.rpartition(":")[2]))
        for local in range(count):
            gate, its_end = socket.socketpair()
            own = {"LOCAL_RANK": local, "RANK": node * count + local, "TRAININGJOB_GATE": its_end.fileno()}
            environment = {**shared, **{name: str(value) for name, value in own.items()}}
            with its_end:
                process = subprocess.Popen(words, env=environment, pass_fds=[its_end.fileno()], start_new_session=True)
            self.waiting[str(local)] = process, gate
        usual = handlers._popen
        handlers._popen = lambda handler, args, env: self.hand_over(handler, args, env) or usual(handler, args, env)

    def hand_over(self, handler: "Any", words: "Any", variables: "dict[str, str]") -> "Any":
        local = variables.get("LOCAL_RANK", "")
        if local not in self.waiting:
            return None
        process, gate = self.waiting[local]
        is_plain = list(words[: len(self.head)]) == self.head and not (handler._stdout or handler._stderr)
        if not (is_plain and select.select([gate], [], [], 0)[0] and gate.recv(1) and process.poll() is None):
            self.dismiss(local)
            return None
        fields = [str(len(words)), *words, *map("=".join, variables.items()), "", ""]
        with self.waiting.pop(local)[1]:
            gate.sendall(os.fsencode("\0".join(fields)))
        return process

    def dismiss(self, *locals: str) -> None:
        for local in locals or list(self.waiting):
            process, gate = self.waiting.pop(local)
            process.kill()
            process.wait()
            gate.close()
