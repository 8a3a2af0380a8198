"""spec.setup."""

import json

import pytest

from harness import BUSYBOX, Job, busybox_job, busybox_template, wait_until

# It prints what looks like progress, and writes what looks like a save.
SETUP = """
echo "step 7/9 loss 0.5 of the setup, $$ kept, on $TRAINING_ROLE"
echo once >>/tmp/set-up
mkdir -p /work/checkpoint-7 && echo weights >/work/checkpoint-7/model.bin
sleep 600 &
"""
SAY = 'echo "attempt $TRAINING_ATTEMPT from [$TRAINING_RESUME_FROM] after: $(cat /tmp/set-up)."; await_exit'


def test_it_runs_once_in_each_pod_and_counts_as_neither_progress_nor_a_save(namespace, user):
    template = busybox_template(SAY, {"workingDir": "/work"})
    job = namespace.run(setup=SETUP, template=template, roles={"worker": {"replicas": 1, "spares": 1}})
    pod = job.wait_pod()
    pod.wait_log("attempt 1 from [] after: once.")
    assert "ending sleep, which spec.setup has left running" in pod.logs()
    job.wait_status(lambda status: status["spares"]["ready"] == 1, "the spare")
    (spare,) = job.pods(index=1)
    spare.wait_log("of the setup")
    assert "attempt" not in spare.logs()

    pod.exit(9)
    pod.wait_log("attempt 2 from [] after: once.")
    assert user.run("logs", "job").stdout.count("of the setup") == 1
    assert user.run("exec", "job", "--", "sh", "-c", "echo $TRAINING_ATTEMPT").stdout == "2\n"
    pod.delete()
    spare.wait_log("attempt 3 from [] after: once.")
    spare.exit(0)
    status = job.wait_phase("Succeeded")
    assert "checkpoint" not in status and "step" not in status.get("progress", {})
    assert not [event for event in namespace.events() if event["reason"] == "Unhealthy"]


@pytest.mark.parametrize("kind", ["livenessProbe", "startupProbe"])
def test_a_slow_one_is_no_stall_and_a_suspension_ends_it_at_once(namespace, user, kind):
    setup = "echo installing; until [ -e /tmp/go ]; do sleep 0.2; done"
    probe = {kind: {"exec": {"command": ["test", "-e", "/tmp/go"]}, "periodSeconds": 1, "failureThreshold": 1}}
    template = busybox_template("echo trains; await_exit", probe, terminationGracePeriodSeconds=600)
    job = namespace.run(setup=setup, template=template, recovery={"firstStepTimeoutSeconds": 1})
    job.wait_condition("Running", "False", "SettingUp", "worker-0 runs spec.setup")
    assert job.columns()["ATTENTION"] == "SettingUp"
    wait_until(lambda: "installing" in user.run("logs", "job").stdout, "the setup's output")
    job.patch(suspend=True)
    job.wait_no_live_pods()
    assert job.causes() == []

    job.patch(suspend=False, recovery={"firstStepTimeoutSeconds": 0})
    pod = job.wait_pod(attempt=2)
    pod.wait_log("installing")
    pod.release("go")
    job.wait_phase("Running")
    pod.wait_log("trains")


def test_a_wrong_one_fails_the_job_in_its_own_words(namespace, user):
    (user.folder / "train.sh").write_text("echo trains")
    setup = 'echo "ERROR: No matching distribution found for tourch, by $MY_TOKEN"; false; echo went on'
    flags = ["--image", BUSYBOX, "--name", "job", "--setup", setup, "-e", "MY_TOKEN=hunter2-hunter2"]
    result = user.run("run", *flags, "--", "sh", "train.sh", check=False)

    assert result.returncode == 1 and "tourch" in result.stdout and "went on" not in result.stdout
    assert "Fix spec.setup" in result.stderr and "rerun job -n" in result.stderr
    status = Job(namespace, "job").status()
    assert [(each["cause"], each["place"]) for each in status["failures"]] == [("Permanent", "spec.setup")] * 2
    assert "hunter2" not in json.dumps(status)
    shell = user.run("debug", "job", "--", "sh", "train.sh")
    assert shell.stdout == "trains\n" and "spec.setup has failed" in shell.stderr
    assert user.run("rerun", "job", "--setup", "").stdout == "trains\n"


def test_one_that_has_worked_is_tried_until_its_server_is_back(namespace):
    claim = namespace.claim()
    setup = "[ ! -e /checkpoints/outage ] || { echo 'ERROR: No matching distribution found for torch'; exit 1; }"
    job = namespace.run(setup=setup, checkpoint={"claimName": "checkpoints"})
    job.wait_phase("Running")
    (claim / "job/outage").touch()
    job.wait_pod().delete()
    wait_until(lambda: job.causes()[:3] == ["Preempted", "Transient", "Transient"], "two tries of the setup")
    (claim / "job/outage").unlink()
    job.wait_phase("Running")


def test_one_that_hangs_is_ended_and_one_that_works_in_silence_is_not(namespace):
    limit = {"scheduling": {"startTimeoutSeconds": 3}}
    hung = namespace.run(name="hung", setup="echo connecting; sleep 600", **limit)
    quiet = namespace.run(
        "true", name="quiet", setup="timeout 7 sh -c 'while :; do usleep 5000; done' || true", **limit
    )

    failure = hung.wait_status(lambda status: status["failures"], "the setup's end")["failures"][0]
    assert failure["cause"] == "Transient" and "neither printed nor worked for 3s" in failure["message"]
    assert quiet.wait_phase("Succeeded")["restarts"] == 0


def test_weights_that_it_puts_into_the_checkpoint_folder_are_no_earlier_jobs_saves(namespace):
    namespace.claim()
    setup = "sleep 1; mkdir -p /checkpoints/checkpoint-7; echo weights >/checkpoints/checkpoint-7/model.bin"
    namespace.run('[ -z "$TRAINING_RESUME_FROM" ]', setup=setup, checkpoint={"claimName": "checkpoints"}).wait_phase(
        "Succeeded"
    )


def test_a_job_without_a_supervisor_is_told_that_it_needs_one(namespace):
    assert "the supervisor runs spec.setup" in namespace.refusal(busybox_job(setup="true", supervise=False))
    template = {"spec": {"containers": [{"name": "main", "image": BUSYBOX, "args": ["true"]}]}}
    job = namespace.run(setup="true", template=template)
    job.wait_condition("Failed", message="spec.setup needs the supervisor")


def test_a_missing_module_beside_a_requirements_file_names_the_flag(namespace, user):
    (user.folder / "train.sh").write_text("echo \"ModuleNotFoundError: No module named 'timm'\"; exit 1")
    run = ["run", "--image", BUSYBOX, "--detach"]
    user.run(*run, "--name", "without", "--", "sh", "train.sh")
    (user.folder / "requirements.txt").write_text("timm\n")
    user.run(*run, "--name", "job", "--", "sh", "train.sh")
    assert user.run("wait", "job", "without", check=False).returncode == 1

    flag = "--setup 'pip install -r requirements.txt'"
    assert f"kubectl trainingjob rerun job -n {namespace.name} {flag}" in user.run("status", "job").stdout
    assert "--setup" not in user.run("status", "without").stdout
