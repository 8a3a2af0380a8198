"""What a Stop ends, what it waits for, and what it leaves. The grace period is longer than any test waits."""

import os
import subprocess
import sys
import time

import pytest
from container import exit_report

from harness import holds_for, scripts, wait_until

SAVES_ON_SIGTERM = """
import os, signal, time
signal.signal(signal.SIGTERM, lambda *_: (time.sleep(0.5), os.write(1, b"saved\\n"), os._exit(0)))
os.write(1, b"ready\\n")
time.sleep(1000)
"""


def stop(controller, attempt=0):
    controller.direct("Stop", attempt)
    return controller.await_process(attempt, "Stopped")


@pytest.mark.parametrize("fails_first", [False, True])
def test_orphans_daemons_and_stopped_processes_all_end(controller, start, fails_first):
    pod = start() if fails_first else start(settings={"graceSeconds": 1})
    pod.do("(sleep 1000 &); (trap '' TERM; setsid sleep 1000 &); sleep 1000 & held=$!")
    wait_until(lambda: pod.programs() == ["sh", "sleep", "sleep", "sleep"], "all to start")
    pod.do("kill -STOP $held")
    if fails_first:
        pod.send("exit 1")
        controller.await_process(0, "Ended")
    assert ("exitCode" in stop(controller)) == fails_first
    assert pod.programs() == []


def test_a_command_that_ignores_sigterm_is_killed_after_the_grace_period(controller, start):
    pod = start(settings={"graceSeconds": 2})
    pod.do("trap '' TERM; (while :; do (setsid sleep 1 &); sleep 0.05; done &)")
    asked_at = time.monotonic()
    stop(controller)
    assert time.monotonic() - asked_at >= 2 and pod.programs() == []


@pytest.mark.parametrize(
    "launcher",
    ['exec "$@"', '"$@" | tee /dev/null; echo never', "trap 'exit 1' TERM; \"$@\" & wait", '(setsid "$@" &); read _'],
    ids=["bare", "under a shell", "under a shell that exits", "as a daemon"],
)
def test_a_script_may_finish_saving(controller, start, launcher):
    pod = start("sh", "-c", launcher, "sh", sys.executable, "-c", SAVES_ON_SIGTERM)
    pod.await_output("ready")
    assert "exitCode" not in stop(controller)
    assert pod.output() == "ready\nsaved\n" and pod.is_running()


@pytest.mark.parametrize("by_kubelet", [False, True])
def test_a_torchrun_that_waits_for_its_peers_does_not_use_up_the_grace(controller, start, by_kubelet):
    torchrun = [scripts.CACHE / "pytorch/bin/torchrun", "--nnodes=2", "--master-addr=127.0.0.1", "--no-python"]
    pod = start(*torchrun, "--node-rank=0", "true", variables={"LOGLEVEL": "INFO"})
    with subprocess.Popen([*torchrun, "--node-rank=1", "cat"], stdin=subprocess.PIPE):
        wait_until(lambda: "for other agents to finish" in pod.errors(), "the exit barrier", timeout=240)
        if by_kubelet:
            pod.signal_from_outside()
            assert pod.exit_code() != 0
        else:
            stop(controller)
            assert pod.programs() == []


def test_what_a_trap_leaves_running_may_finish(controller, start):
    pod = start()
    pod.do("trap '(sleep 0.5; echo saved) & exit 0' TERM")
    stop(controller)
    assert "saved" in pod.output()


def test_a_save_that_ignores_sigterm_may_finish_after_its_shell_has_died(controller, start):
    pod = start("sh", "-c", "(trap '' TERM; echo ready; until [ -e go ]; do sleep 0.05; done; echo saved); echo never")
    pod.await_output("ready")
    controller.direct("Stop", 0)
    holds_for(1, lambda: (0, "Stopped") not in controller.processes(), "the wait for the save")
    (pod.folder / "go").touch()
    controller.await_process(0, "Stopped")
    assert pod.output() == "ready\nsaved\n"


def test_a_process_that_outlives_sigkill_ends_the_supervisor(controller, start):
    # Without CAP_KILL, the supervisor's signals do not reach another user's process.
    pod = start(wrapper=["setpriv", "--bounding-set=-kill", "--inh-caps=-kill"], settings={"graceSeconds": 1})
    pod.do("setpriv --reuid=65534 sleep 1000 &")
    wait_until(lambda: "sleep" in pod.programs(), "the process to start")
    controller.direct("Stop", 0)
    assert pod.exit_code(60) == 143
    assert "outlived SIGKILL" in pod.errors() and (0, "Stopped") not in controller.processes()


@pytest.mark.parametrize("clears", [True, False])
def test_shared_memory_is_cleared_if_it_is_the_operators(controller, start, tmp_path, clears):
    volume = "mkdir /dev/shm/volume; mount -t tmpfs volume /dev/shm/volume; touch /dev/shm/volume/kept"
    pod = start(settings={"clearsSharedMemory": clears}, setup=volume)
    pod.do("mkdir -p elsewhere/kept /dev/shm/a; touch /dev/shm/a/b /dev/shm/.c; ln -s $PWD/elsewhere /dev/shm/link")
    before = pod.shared_memory()
    stop(controller)
    assert pod.shared_memory() == (["volume", "volume/kept"] if clears else before)
    assert (tmp_path / "elsewhere/kept").exists()


def test_the_kubelets_sigterm_during_a_stop_lets_the_save_finish(controller, start):
    pod = start()
    pod.do("trap 'echo saving; until [ -e go ]; do sleep 0.05; done; echo saved; exit 0' TERM")
    controller.direct("Stop", 0)
    pod.await_output("saving")
    pod.signal_from_outside()
    (pod.folder / "go").touch()
    assert pod.exit_code() == 143
    assert pod.output().endswith("saving\nsaved\n") and exit_report(pod.termination_log())["toldToStop"]


def test_restarts_leak_nothing(controller, start):
    def resources():
        with open(f"/proc/{pod.pid}/maps") as maps:
            shared = maps.read().count("/dev/zero")
        return shared, *(len(os.listdir(f"/proc/{pod.pid}/{kind}")) for kind in ("fd", "task"))

    pod = start()
    first = resources()
    for attempt in range(1, 31):
        controller.restart(attempt)
        pod.await_output(f"started {attempt}\n")
    wait_until(lambda: resources() == first, "as many mappings, descriptors and threads as at first")
