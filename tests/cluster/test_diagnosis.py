"""Acting on why a job failed."""

import pytest

from harness import TRAINING_TIMEOUT, busybox_template, holds_for, training_job

ABORT_AFTER_EACH_CHECKPOINT = """
    step=$(( ${TRAINING_RESUME_FROM#/saves/} + 1 ))
    [ $step -gt 10 ] && exit 0
    report "{\\"checkpoint\\": {\\"path\\": \\"/saves/$step\\", \\"step\\": $step}}"
    echo "terminate called after throwing an instance of 'gloo::IoException'"
    echo "  what():  [gloo/transport/tcp/pair.cc:589] Read error [192.0.2.22]:31544: Connection reset by peer"
    exit 134
"""


def causes(status):
    return [(failure["replica"], failure["cause"]) for failure in status["failures"]]


def test_a_job_that_aborts_after_every_checkpoint_finishes(namespace):
    job = namespace.run(ABORT_AFTER_EACH_CHECKPOINT, checkpoint={"dir": "/saves", "resumeFrom": "/saves/0"})
    status = job.wait_phase("Succeeded", timeout=240)
    assert (status["restarts"], status["records"]["recovery"]["restartsByCause"]) == (10, {"Transient": 10})


@pytest.mark.heavy
def test_a_name_error_fails_on_the_first_attempt_and_outlives_its_pod(namespace):
    # With no supervisor, the noise pushes the error out of the termination message.
    noise = "atexit.register(sys.stderr.write, ('INFO closing ' + 'x' * 80 + '\\n') * 100)"
    script = f"import atexit, sys; {noise}; sys.stderr.write('\\x1b[2J' * 500_000 + '\\n'); modle"
    job, _ = training_job(namespace, ["python", "-c", script], supervise=False)
    assert job.wait_phase("Failed")["attempt"] == 1
    (pod,) = job.pods()
    assert "NameError" not in pod.status["containerStatuses"][0]["state"]["terminated"]["message"]
    pod.delete()
    pod.wait_gone()
    assert job.status()["failures"][0]["message"] == "NameError: name 'modle' is not defined"
    assert job.condition("Failed")["message"].startswith("Fix the script")


@pytest.mark.heavy
@pytest.mark.long
def test_a_data_loader_that_overflows_shared_memory_gets_more(namespace):
    job, _ = training_job(namespace, ["python", "loader.py"], sharedMemory={"size": "16Mi"})
    status = job.wait_phase("Succeeded", TRAINING_TIMEOUT)
    assert (causes(status), status["sharedMemory"]) == ([("worker-0", "SharedMemory")], {"worker": "32Mi"})


@pytest.mark.heavy
@pytest.mark.parametrize("launcher", [pytest.param("python", marks=pytest.mark.long), "torchrun"])
@pytest.mark.parametrize(
    ("fault", "cause"), [("ValueError", "Permanent"), pytest.param("SIGKILL", "Unknown", marks=pytest.mark.long)]
)
def test_ddp_blames_the_rank_that_failed_and_not_its_peers(namespace, launcher, fault, cause):
    job, _ = training_job(namespace, [launcher, "ddp_fault.py", fault], workers=2, recovery={"maxRestarts": 0})
    status = job.wait_phase("Failed", TRAINING_TIMEOUT)
    assert causes(status) == [("worker-1", cause)]
    if fault == "ValueError":
        assert status["failures"][0]["message"] == "ValueError: a label is out of range"


def test_an_evicted_chief_that_saves_and_exits_0_resumes_from_that_save(namespace):
    save = """report '{"checkpoint": {"path": "/saves/on-sigterm", "step": 7}}'"""
    job = namespace.run(f"save() {{ {save}; exit 0; }}; trap save TERM; echo ready; await_exit")
    chief = job.wait_pod()
    chief.wait_log("ready")
    chief.evict()
    assert job.wait_pod(attempt=2).environment()["TRAINING_RESUME_FROM"] == "/saves/on-sigterm"
    status = job.wait_phase("Running")
    assert (causes(status), status["failures"][0]["exitCode"]) == ([("worker-0", "Preempted")], 0)


def test_an_oom_kill_is_named_as_one(namespace):
    template = busybox_template("exec tail /dev/zero", container={"resources": {"limits": {"memory": "48Mi"}}})
    job = namespace.run(template=template)
    assert causes(job.wait_phase("Failed")) == [("worker-0", "OutOfMemory")] * 2
    assert job.condition("Failed")["message"].startswith("Raise the memory limit of the worker role")


TORN_SAVE = """
import json, os, pathlib, torch, urllib.request
if resume := os.environ["TRAINING_RESUME_FROM"]:
    print("resumed at", torch.load(resume)["step"])
    raise SystemExit
token = pathlib.Path(os.environ["TRAINING_REPORT_TOKEN_FILE"]).read_text()
for step in (1, 2):
    torch.save({"step": step}, path := f"/checkpoints/{step}.pt")
    body = json.dumps({"step": step, "checkpoint": {"path": path}}).encode()
    headers = {"Authorization": f"Bearer {token}"}
    urllib.request.urlopen(urllib.request.Request(os.environ["TRAINING_REPORT_URL"], body, headers))
os.truncate(path, 100)
os._exit(137)
"""


@pytest.mark.heavy
def test_a_torn_newest_checkpoint_is_passed_over_though_it_was_reported(namespace):
    job, _ = training_job(namespace, ["python", "-c", TORN_SAVE])
    assert job.wait_phase("Succeeded", TRAINING_TIMEOUT)["attempt"] == 2
    assert "resumed at 1" in job.wait_pod(phase="Succeeded").logs()
    assert "/checkpoints/2.pt" in job.wait_event("SavePassedOver")["message"]


def test_a_rule_decides_and_an_invalid_pattern_only_warns(namespace):
    job = namespace.run("echo bad batch; await_exit")
    pod = job.wait_pod()
    rule = {"exitCodes": [42], "logPattern": "bad (batch", "action": "Fail"}
    job.patch(recovery={"rules": [rule]})
    job.wait_condition("InvalidPattern", message="rules[0].logPattern is invalid: missing )")
    holds_for(1, lambda: not pod.refreshed().deleting, "the pod running")

    job.patch(recovery={"rules": [{**rule, "logPattern": "bad (batch)"}]})
    job.wait_condition("InvalidPattern", "False")
    pod.exit(42)
    assert job.wait_phase("Failed")["failures"][0]["rule"] == {"index": 0, "action": "Fail"}
