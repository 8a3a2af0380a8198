"""The hook in the command's Python processes: what it shows, and that the script does not notice it."""

import subprocess

import pytest

from harness import wait_until

PYTHON = "/usr/bin/python3"


def stacks_of(controller):
    controller.more = {"stacksAskedAt": "2027-01-15T09:30:00Z"}
    reports = wait_until(lambda: [each for each in controller.reports if "stacks" in each["supervisor"]], "the stacks")
    return reports[0]["supervisor"]["stacks"]["stacks"]


def expect_blocked(controller, is_blocked):
    def blocked():
        return [report["supervisor"]["blockedMs"] for report in controller.reports]

    wait_until(lambda: len(blocked()) > 5 and (any(blocked()) or not is_blocked), "some heartbeats")

    assert any(blocked()) == is_blocked


def test_a_call_that_holds_the_gil_is_seen_too(python, controller):
    container = python("""
        import ctypes
        def spin():
            print("holding", flush=True)
            ctypes.PyDLL(None).pause()
            print("interrupted", flush=True)
        spin()
    """)
    container.await_output("holding")

    assert [stack["place"] for stack in stacks_of(controller)] == ["spin (train.py:4)"]
    assert "interrupted" not in container.output()


def test_the_thread_that_holds_the_lock_is_shown_beside_the_rank(python, controller):
    python("""
        import threading
        lock = threading.Lock()
        lock.acquire()
        def hold():
            threading.Event().wait()
        threading.Thread(target=hold).start()
        print("blocked", flush=True); lock.acquire()
    """).await_output("blocked")

    shown = [(stack["kind"], stack["place"]) for stack in stacks_of(controller)]

    assert shown == [("Rank", "<module> (train.py:7)"), ("Thread", "hold (train.py:5)")]


# With no GPU here, a module says that there is one, and a busy call stands for the wait on it.
ON_A_GPU = """
    import ctypes, sys, types
    sys.modules["torch.cuda"] = types.SimpleNamespace(_initialized=True)
    lock = ctypes.c_int(0)
    loss = types.SimpleNamespace(item=ctypes.CDLL(None).pthread_spin_lock, cpu=lambda: sum(range(9999)))
"""


@pytest.mark.parametrize(
    ("last_line", "is_blocked"),
    [("loss.item(ctypes.byref(lock)); loss.item(ctypes.byref(lock))", True), ("while True: loss.cpu()", False)],
    ids=["one call", "a loop"],
)
def test_a_rank_that_spins_is_blocked_only_if_it_stays_in_one_call(python, controller, last_line, is_blocked):
    python(f"{ON_A_GPU}    {last_line}")

    expect_blocked(controller, is_blocked)


# What PyTorch's flight recorder gives, with the two counts as expressions. test_supervisor_gpu.py has the real one.
UNDER_NCCL = """
    import json, time
    def dump(includeCollectives):
        counts = dict(last_enqueued_collective=str({launched}), last_completed_collective=str({ended}))
        return json.dumps(dict(pg_status=dict(group=counts))).encode()
    c10d = types.SimpleNamespace(_dump_nccl_trace_json=dump, _dump_fr_trace_json=None)
    version = types.SimpleNamespace(cuda="13.0")
    sys.modules["torch"] = types.SimpleNamespace(version=version, _C=types.SimpleNamespace(_distributed_c10d=c10d))
    loss.isnan = loss.item
    loss.{call}(ctypes.byref(lock)); loss.{call}(ctypes.byref(lock))
"""


@pytest.mark.parametrize(
    ("call", "launched", "ended", "is_blocked"),
    [("isnan", 8, 7, True), ("item", 7, 7, False), ("item", "time.time()", 7, False)],
    ids=["any line behind a collective", "its GPU computes", "collectives go on"],
)
def test_under_nccl_a_rank_that_spins_is_blocked_only_behind_one_collective(
    python, controller, call, launched, ended, is_blocked
):
    python(ON_A_GPU + UNDER_NCCL.format(call=call, launched=launched, ended=ended))

    expect_blocked(controller, is_blocked)


def test_the_script_keeps_its_own_sitecustomize_and_its_import_path(python, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("WHOSE = 'own'")
    source = "import sitecustomize, sys; print(sitecustomize.WHOSE, sys.path)"

    container = python(source, PYTHONPATH=str(tmp_path / "site"))

    assert (container.exit_code(), container.errors()) == (0, "")
    alone = subprocess.check_output([PYTHON, "code/train.py"], cwd=tmp_path, env={"PYTHONPATH": tmp_path / "site"})
    assert container.output() == alone.decode()


def test_adding_to_an_empty_path_still_brings_in_the_working_directory(python, tmp_path):
    (tmp_path / "yaml.py").write_text("IS_BESIDE = True")

    assert python("from yaml import IS_BESIDE", 'PYTHONPATH=$PYTHONPATH:/x exec "$@"').exit_code() == 0


def test_it_can_be_turned_off(python):
    source = "import os; assert 'PYTHONPATH' not in os.environ and len(os.listdir('/proc/self/task')) == 1"

    assert python(source, TRAINING_STACKS="off").exit_code() == 0


def test_a_script_that_reuses_every_descriptor_gets_nothing_written_to_its_files(python, controller, tmp_path):
    container = python("""
        import os, time
        os.closerange(3, 100)
        files = [open(f"own-{n}", "w") for n in range(4)]
        print("open", flush=True)
        time.sleep(999)
    """)
    container.await_output("open")

    assert stacks_of(controller)[0]["place"].startswith("python3 (state S")
    assert [file.stat().st_size for file in tmp_path.glob("own-*")] == [0] * 4


def test_forks_and_subprocesses_come_and_go_without_a_trace(python):
    container = python("""
        import multiprocessing, os, subprocess, sys
        for method in ("fork", "spawn") if __name__ == "__main__" else ():
            with multiprocessing.get_context(method).Pool(2, maxtasksperchild=1) as pool:
                assert pool.map(abs, range(-9, 0), chunksize=1) == list(range(9, 0, -1))
            subprocess.run([sys.executable, "-c", "pass"], preexec_fn=os.setsid, check=True)
            assert not [name for name in os.listdir("/dev/shm") if "trainingjob" in name]
    """)

    assert (container.exit_code(90), container.output(), container.errors()) == (0, "", "")


def test_a_fork_from_a_thread_ends_and_a_blocked_signal_stays_the_scripts(python):
    container = python("""
        import os, signal, threading
        def fork():
            if os.fork():
                os.wait()
        # First, since the thread outlives its join() by a moment, and would take the signal.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN])
        thread = threading.Thread(target=fork)
        thread.start()
        thread.join()
        os.kill(os.getpid(), signal.SIGRTMIN)
        signal.sigwait([signal.SIGRTMIN])
    """)

    assert container.exit_code() == 0
