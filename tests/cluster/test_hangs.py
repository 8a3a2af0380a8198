"""Which rank and line a hang is put down to, with real PyTorch on several nodes."""

import re

import pytest

from harness import TRAINING_TIMEOUT, busybox_template, holds_for, training_job, wait_until
from harness.plugin import Plugin
from harness.training import FOLDER

QUICK = {"stalls": "Quick"}
# It waits 100 s, and does little meanwhile.
QUICK_VERDICT_TIMEOUT = 180
RESTRICTED = {
    "runAsNonRoot": True,
    "runAsUser": 1000,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


def troubled_job(namespace, trouble, rank, *flags, launcher="python", workers=3, **spec):
    command = [launcher, "ddp_trouble.py", trouble, str(rank), *flags]
    job, _ = training_job(namespace, command, workers=workers, **spec)
    job.wait_status(lambda status: status["progress"]["step"] >= 20, "training", TRAINING_TIMEOUT)
    return job


def place_of(trouble):
    """Of the line that ends with that comment."""
    lines = (FOLDER / "ddp_trouble.py").read_text().splitlines()
    number = next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {trouble}"))
    return f"{'__getitem__' if trouble == 'data_worker' else trouble} (ddp_trouble.py:{number})"


def first_failure(job):
    return job.wait_status(lambda status: status["failures"], "a verdict", QUICK_VERDICT_TIMEOUT)["failures"][0]


def case(*values, in_ci=False):
    return pytest.param(*values, marks=[] if in_ci else [pytest.mark.long], id=values[0])


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("trouble", "verb"),
    [
        case("data_worker", "is in", in_ci=True),
        case("lock", "is in"),
        case("read", "is in"),
        case("dead_uploader", "is in"),
        case("collective", "waits in barrier, at"),
        case("frozen", "is frozen:"),
    ],
)
def test_the_rank_and_the_line_are_named_and_the_job_restarts(namespace, trouble, verb):
    """All but a read from a pipe are proven, and need no option."""
    job = troubled_job(namespace, trouble, 1, "--fork-server", recovery=QUICK if trouble == "read" else {})
    odd = f"worker-1 {verb} {'python (state T)' if trouble == 'frozen' else place_of(trouble)}"
    plugin = Plugin(namespace)
    wait_until(lambda: odd in plugin.run("stacks", job.name).stdout, "the plugin to show the hang")

    failure = first_failure(job)

    assert (failure["replica"], failure["cause"]) == ("worker-1", "Stalled")
    assert odd in failure["message"] and "; the other 2 ranks wait in backward" in failure["message"]
    assert failure["message"].startswith("No progress for")
    shown = plugin.run("stacks", job.name, "--last-stall").stdout
    assert odd in shown and "2 ranks in worker-0, worker-2:\n  _engine_run_backward (torch/autograd/" in shown
    job.wait_status(lambda status: status["checkpoint"]["attempt"] == 2, "attempt 2 to save", TRAINING_TIMEOUT)


@pytest.mark.long
@pytest.mark.heavy
def test_under_torchrun_a_timeout_names_the_rank_too(namespace):
    job = troubled_job(
        namespace, "read", 3, launcher="torchrun", workers=2, gpus=2, recovery={"stallTimeoutSeconds": 30}
    )

    failure = first_failure(job)

    assert failure["replica"] == "worker-1"
    assert f"worker-1 (rank 3) is in {place_of('read')}; the other 3 ranks wait in backward" in failure["message"]


@pytest.mark.long
@pytest.mark.heavy
def test_a_second_stall_at_the_same_line_is_given_longer(namespace):
    job = troubled_job(namespace, "read", -1, "--always", workers=2, recovery=QUICK)
    assert f"all 2 ranks are in {place_of('read')}" in first_failure(job)["message"]

    job.wait_status(lambda s: s["attempt"] == 2 and s["records"]["attempt"]["run"]["trained"], timeout=TRAINING_TIMEOUT)

    holds_for(150, lambda: job.status()["attempt"] == 2 and job.causes() == ["Stalled"], "the second attempt")


@pytest.mark.heavy
@pytest.mark.parametrize("launcher", ["python", pytest.param("torchrun", marks=pytest.mark.long)])
def test_the_frameworks_timeout_is_blamed_on_the_rank_that_hung(namespace, launcher):
    gpus = 2 if launcher == "torchrun" else 1
    job = troubled_job(namespace, "read", 2 * gpus - 1, "--timeout", launcher=launcher, workers=2, gpus=gpus)

    failure = first_failure(job)

    assert (failure["replica"], failure["cause"]) == ("worker-1", "Stalled")
    assert job.status()["lastStall"]["place"] == place_of("read")


@pytest.mark.heavy
@pytest.mark.parametrize("launcher", [pytest.param("python", marks=pytest.mark.long), "torchrun"])
def test_a_rank_that_exits_0_while_its_peers_go_on_is_named(namespace, launcher):
    failure = first_failure(troubled_job(namespace, "leave", 1, launcher=launcher, workers=2))

    assert (failure["replica"], failure["exitCode"]) == ("worker-1", 0)
    assert "exited 0 while its peers went on" in failure["message"]


@pytest.mark.long
@pytest.mark.heavy
def test_a_stuck_jax_rank_is_named_by_default(namespace):
    job, _ = training_job(namespace, ["python", "jax_stuck.py"], "JAX", workers=2, environment="jax")

    failure = first_failure(job)

    assert failure["replica"] == "worker-1" and "worker-1 is in <module> (jax_stuck.py:20)" in failure["message"]


HANGS_AT_ITS_END = """
from saver import *
import threading
if not os.environ["TRAINING_RESUME_FROM"]:
    print("step 19/20"); time.sleep(2); print("step 20/20"); save("step-20.pt", 20)
threading.Thread(target=threading.Event().wait).start()
"""


@pytest.mark.long
def test_a_job_that_hangs_after_its_last_step_gets_one_more_try(namespace):
    job, _ = training_job(namespace, ["python", "-c", HANGS_AT_ITS_END])

    assert job.wait_phase("Failed", TRAINING_TIMEOUT)["attempt"] == 2

    job.wait_condition("Failed", reason="HungAfterTraining", message="Training was complete, and its last save is")
    assert "_shutdown (threading.py" in job.condition("Failed")["message"]


@pytest.mark.long
@pytest.mark.heavy
@pytest.mark.parametrize(("pause", "rank"), [("evaluation", 0), ("compile_", 1), ("upload", 0), ("nap", 0)])
def test_quick_leaves_a_healthy_pause_alone(namespace, pause, rank):
    job = troubled_job(namespace, pause, rank, workers=2, recovery=QUICK)

    status = job.wait_status(lambda s: s.get("failures") or s["progress"]["step"] > 100, "more steps", TRAINING_TIMEOUT)

    assert (status["attempt"], job.causes(), job.condition("SlowRank")) == (1, [], None)
    assert status["progress"]["longestPauseSeconds"] > 120


@pytest.mark.heavy
@pytest.mark.long
def test_a_rank_whose_own_work_takes_twice_as_long_is_named(namespace, operator):
    job = troubled_job(namespace, "slow", 1, workers=2)

    job.wait_condition("SlowRank", message="worker-1 (rank 1)", timeout=TRAINING_TIMEOUT)

    assert (job.status()["slowRank"]["node"], job.causes()) == (job.wait_pod(index=1).node, [])
    ratio = wait_until(lambda: operator.metrics().of_job(job, "trainingjob_slow_rank_ratio", replica="worker-1"))
    assert ratio >= 1.25


@pytest.mark.long
@pytest.mark.heavy
def test_an_even_job_raises_nothing(namespace):
    job = troubled_job(namespace, "none", 0)

    holds_for(150, lambda: job.condition("SlowRank") is None, "no slow rank")


def test_another_program_shows_what_it_waits_on(namespace):
    script = 'echo "step 1"; echo "step 2"; mkfifo /dev/shm/p; [ $TRAINING_INDEX = 2 ] && cat /dev/shm/p; idle'
    template = busybox_template(script, {"securityContext": RESTRICTED})
    job = namespace.run(template=template, roles={"worker": {"replicas": 3}}, recovery={"stallTimeoutSeconds": 20})

    failure = first_failure(job)

    assert failure["replica"] == "worker-2"
    assert re.search(r"worker-2 is in cat \(state S.*; the other 2 ranks are in sleep \(state S", failure["message"])


def test_stacks_need_no_privilege(namespace):
    job, _ = training_job(
        namespace, ["python", "-c", "import time\ndef rest():\n time.sleep(999)\nrest()"], suspend=True
    )
    template = job.get()["spec"]["template"]
    template["spec"]["containers"][0]["securityContext"] = RESTRICTED | {"readOnlyRootFilesystem": True}
    job.patch(template=template)
    plugin = Plugin(namespace)
    assert "is Suspended, and has never stalled" in wait_until(lambda: job.phase() and plugin.error("stacks", job.name))
    job.patch(suspend=False)
    job.wait_phase("Running")

    wait_until(lambda: "worker-0 is in rest (<string>:3)" in plugin.run("stacks", job.name).stdout, "its stack")
