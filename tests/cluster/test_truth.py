"""With default settings, a broken job is no success, and nothing is shown that is false or secret."""

import json

import pytest
from test_notify import aim, hook, posts  # noqa: F401

from harness import TRAINING_TIMEOUT, busybox_template, training_job, wait_until
from harness.plugin import Plugin

TEN_STEPS = """
import os, signal, time, traceback
for step in range(1, 11):
    time.sleep(0.1)
    print(f"step {step}/1000 loss 0.5")
if os.environ["TRAINING_ATTEMPT"] == "1":
    """
RAISE = "raise ConnectionResetError('the bucket has gone')"
KILL = "os.kill(os.getpid(), signal.SIGKILL)"


def under_a_shell(namespace, end, shell, **spec):
    return training_job(namespace, ["/usr/bin/bash", "-c", shell, "sh", "python", "-c", TEN_STEPS + end], **spec)[0]


@pytest.mark.parametrize(
    ("end", "shell", "code", "place"),
    [(RAISE, '"$@" | /usr/bin/cat', 1, "<module> (<string>:7)"), (KILL, '"$@"; echo done', 137, None)],
)
def test_a_crash_that_a_shell_hides_is_restarted_and_an_early_stop_succeeds(namespace, end, shell, code, place):
    job = under_a_shell(namespace, end, shell)

    (failure,) = job.wait_phase("Succeeded")["failures"]

    assert (failure["exitCode"], failure.get("place")) == (code, place)
    assert job.condition("Succeeded")["message"] == "The chief finished at step 10 of 1000"


@pytest.mark.parametrize(
    ("end", "message"),
    [
        ("raise LookupError('no shard')", "LookupError: no shard"),
        ("raise SystemExit(3)", "the process that trained exited with code 3, and its shell went on"),
    ],
)
def test_what_a_shell_prints_after_a_crash_is_not_taken_for_its_cause(namespace, end, message):
    job = under_a_shell(namespace, end, '"$@"; for n in {1..40}; do echo scoring part $n; done')

    assert job.wait_phase("Succeeded")["failures"][0]["message"] == message


@pytest.mark.parametrize(
    ("end", "shell", "spec"),
    [
        ("time.sleep(999)", '/usr/bin/timeout 8 "$@"; echo done', {}),
        (RAISE, '"$@"; echo done', {"completion": {"trustExitCode": True}}),
    ],
    ids=["timeout", "trustExitCode"],
)
def test_an_exit_0_that_is_meant_is_a_success(namespace, end, shell, spec):
    assert under_a_shell(namespace, end, shell, **spec).wait_phase("Succeeded")["attempt"] == 1


def test_the_status_says_what_is_lost_with_the_hook(namespace):
    job = under_a_shell(namespace, "time.sleep(999)", 'export PYTHONPATH=.; "$@"')

    job.wait_condition("Supervised", "False", "HookLost", "PYTHONPATH=$PYTHONPATH:.")


EPOCHS_OVER_ONE_FILE = """
import os, pickle, time
start, weight = 0, 1.0
if os.environ.get("TRAINING_RESUME_FROM"):
    start, weight = pickle.load(open(os.environ["TRAINING_RESUME_FROM"], "rb"))
print("from", start, weight)
for epoch in range(start + 1, 7):
    time.sleep(3)
    weight *= float("nan") if (epoch, os.environ["TRAINING_ATTEMPT"]) == (4, "1") else 0.5
    print(f"Epoch {epoch}/6, Loss: {weight:.4f}")
    with open(os.environ["TRAINING_CHECKPOINT_DIR"] + "/ckpt.pt", "wb") as file:
        pickle.dump((epoch, weight), file)
"""


def test_a_loop_that_diverges_goes_back_to_a_save_that_it_has_written_over(namespace):
    job, _ = training_job(namespace, ["python", "-c", EPOCHS_OVER_ONE_FILE])

    job.wait_phase("Succeeded", TRAINING_TIMEOUT)

    assert job.causes() == ["Diverged"] and "from 2 0.25" in job.pods()[-1].logs()


@pytest.mark.heavy
def test_a_trainer_that_diverges_once_goes_back_to_a_save_that_it_has_rotated_away(namespace, operator):
    job, _ = training_job(namespace, ["python", "trainer_diverges.py", "once", "200"])

    status = job.wait_phase("Succeeded", TRAINING_TIMEOUT)

    assert job.causes() == ["Diverged"] and 100 <= status["history"][1]["fromStep"] <= 120
    assert "finite: True" in job.pods()[-1].logs()
    assert job.condition("Diverged")["status"] == "False"
    operator.wait_metric(job, "trainingjob_restarts_total", 1, cause="Diverged")


@pytest.mark.heavy
@pytest.mark.long
@pytest.mark.parametrize(("steps", "recovery", "attempts"), [(135, {}, 2), (999, {"onDivergence": "Fail"}, 1)])
def test_a_trainer_that_always_diverges_fails_and_keeps_a_good_save(namespace, operator, steps, recovery, attempts):
    job, folder = training_job(namespace, ["python", "trainer_diverges.py", "always", str(steps)], recovery=recovery)

    status = job.wait_phase("Failed", TRAINING_TIMEOUT)

    assert (job.condition("Failed")["reason"], status["attempt"]) == ("Diverged", attempts)
    assert status["progress"]["metrics"]["loss"] == "NaN" and 100 <= status["checkpoint"]["step"] <= 120
    saved = folder / status["checkpoint"]["path"].rpartition("/")[2]
    wait_until((saved / "model.safetensors").exists, "the good save to be back")
    operator.wait_metric(job, "trainingjob_diverged", 1)


def test_overflows_a_skipped_batch_and_a_side_metric_raise_nothing(namespace):
    job = namespace.run("""
        for step in $(seq 150); do
          norm=1; loss=0.5; [ $step -lt 30 ] && norm=inf; [ $((step % 50)) = 0 ] && loss=nan norm=nan
          echo "step $step/150 loss $loss grad_norm $norm aux_loss nan"; sleep 0.05
        done
    """)

    assert (job.wait_phase("Succeeded")["attempt"], job.condition("Diverged")) == (1, None)


@pytest.mark.heavy
def test_under_lightnings_launcher_each_process_reads_its_own_shards(namespace):
    job, folder = training_job(namespace, ["python", "lightning_ranks.py"], workers=2, gpus=2)

    job.wait_phase("Succeeded", TRAINING_TIMEOUT)

    assert sorted(file.name for file in folder.glob("read-*")) == [f"read-{n}-by-{n % 4}" for n in range(8)]


@pytest.mark.heavy
def test_history_counts_the_steps_that_were_never_printed(namespace):
    job, _ = training_job(namespace, ["python", "quiet_loop.py"])
    job.wait_phase("Succeeded", TRAINING_TIMEOUT)

    first, _ = json.loads(Plugin(namespace).run("history", job.name, "-o", "json").stdout)

    assert (first["lastStep"], first["stepsRedone"]) == (50, 10)


def test_no_secret_and_no_line_of_a_job_goes_where_others_read(namespace, operator, hook):  # noqa: F811
    aim(namespace, hook, 200)
    for name in ("one", "whole"):
        namespace.kubectl("create", "secret", "generic", name, f"--from-literal=LOGIN=hush-{name}-hush")
    container = {
        "env": [{"name": "ONE", "valueFrom": {"secretKeyRef": {"name": "one", "key": "LOGIN"}}}],
        "envFrom": [{"secretRef": {"name": "whole"}}],
    }
    script = 'echo "NameError: refused $ONE, $LOGIN and https://ann:hush@db.test \u202eby the server"; exit 1'
    job = namespace.run(template=busybox_template(script, container), notify={"secretName": "chat"})

    status = job.wait_phase("Failed")

    assert status["failures"][0]["message"] == "NameError: refused ***, *** and https://ann:***@db.test by the server"
    assert "hush" not in json.dumps(
        [status, job.wait_event("Failed"), job.events(), wait_until(lambda: posts(hook, 200))]
    )
    assert "by the server" not in operator.leader().logs()
