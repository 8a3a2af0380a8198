"""What the hook says of how a process ended, whatever its shell makes of that."""

import pytest
from container import exit_report

from harness import scripts, wait_until

TRAINER = """
    import os, signal, sys, time, traceback
    def train():
        for step in range(1, 11):
            time.sleep(0.05)
            print(f"step {{step}}/1000 loss 0.5", flush=True)
        {end}
    train()
"""
RAISE = 'raise RuntimeError("CUDA error: uncorrectable ECC error encountered")'
KILL = "os.kill(os.getpid(), signal.SIGKILL)"
CAUGHT = "exec('try: 1/0\\nexcept Exception: traceback.print_exc()')"
IN_A_CHILD = "import multiprocessing as mp; child = mp.Process(target=lambda: 1 / 0); child.start(); child.join()"
ONCE = f"os.path.exists('tried') or (open('tried', 'w'), {KILL})"
PIPE, ECHO = '"$@" | tee log', '"$@"; echo done'
PYTHON = "/usr/bin/python3"


@pytest.mark.parametrize(
    ("end", "shell", "code"),
    [
        (RAISE, PIPE, 1),
        (RAISE, ECHO, 1),
        (RAISE, '"$@" & wait', 1),
        (RAISE, f'"$@"; {PYTHON} -c pass', 1),
        (RAISE, f"exec {PYTHON} -c 'import os, sys; os.system(sys.argv[1])' \"$*\"", 1),
        (RAISE, f"export PYTHONPATH=.; {PIPE}", 1),
        (KILL, f"exec bash -c '{PIPE}' bash \"$@\"", 137),
        (KILL, ECHO, 137),
        (KILL, '"$@" & wait', 137),
        (KILL, f"timeout 1h {PIPE}", 137),
        (KILL, f"sleep 99 & {PIPE}; kill $!", 137),
        (IN_A_CHILD, 'exec "$@"', 1),
        ("sys.exit(10)", PIPE, 10),
        ("os._exit(3)", PIPE, 3),
    ],
)
def test_a_failure_that_a_shell_hides_is_passed_on(python, controller, end, shell, code):
    pod = python(TRAINER.format(end=end), shell)

    assert controller.await_process(0, "Ended")["exitCode"] == code
    assert "the process that trained had failed" in pod.errors()


@pytest.mark.parametrize(
    ("end", "shell"),
    [
        ("return", PIPE),
        ("sys.exit()", PIPE),
        ("os._exit(0)", PIPE),
        ("os.execvp('true', ['true'])", PIPE),
        (CAUGHT, ECHO),
        (ONCE, 'until "$@"; do :; done'),
        ("time.sleep(999)", f"timeout 3 {ECHO}"),
        ("time.sleep(999)", 'timeout 6 sh -c \'sleep 3; "$@"; echo x\' sh "$@"; echo done'),
        ("time.sleep(999)", f"timeout -s INT 3 {PIPE}"),
        ("open('ready', 'w'); time.sleep(999)", '"$@" & until [ -e ready ]; do sleep 0.1; done; kill $!; wait'),
        ("return", f"{PYTHON} -c 'import signal; signal.pause()' & \"$@\"; kill -9 $!; wait $!; true"),
        ("time.sleep(1)", f"\"$@\"; {PYTHON} -c '1/0' || true"),
    ],
)
def test_a_sound_run_under_a_shell_succeeds(python, end, shell):
    assert python(TRAINER.format(end=end), shell).exit_code() == 0


def test_the_exception_is_known_with_its_place_though_the_log_goes_to_a_file(python, controller):
    python(TRAINER.format(end=RAISE), '"$@" >log 2>&1; echo done')

    message = controller.await_process(0, "Ended")["terminationMessage"]

    assert message.startswith("RuntimeError: CUDA error: uncorrectable")
    assert (exit_report(message)["cause"], exit_report(message)["place"]) == ("Hardware", "train (train.py:6)")


@pytest.mark.parametrize(
    ("shell", "is_lost"),
    [('PYTHONPATH=. exec "$@"', True), ('exec "$1" -uI "$2"', True), ('PYTHONPATH=$PYTHONPATH:. exec "$@" -E', False)],
)
def test_a_python_without_the_hook_is_reported(python, controller, shell, is_lost):
    python("import time; time.sleep(999)", shell)

    wait_until(lambda: len(controller.reports) > 3, "some heartbeats")

    assert controller.reports[-1]["supervisor"].get("hookIsLost", False) == is_lost


@pytest.mark.heavy
def test_a_ranks_own_error_is_named_and_not_that_of_the_peer_that_lost_it(python, controller):
    source = """
        import torch, torch.distributed as dist
        dist.init_process_group("gloo")
        if dist.get_rank() == 1:
            raise RuntimeError("a bug of its own")
        dist.all_reduce(torch.ones(1))
    """
    torchrun = f"{scripts.CACHE}/pytorch/bin/torchrun --nproc-per-node=2 --monitor-interval=3"
    python(source, shell=f'exec {torchrun} "$2"')
    message = controller.await_process(0, "Ended")["terminationMessage"]
    assert message.startswith("RuntimeError: a bug of its own") and not exit_report(message)["lostPeer"]
