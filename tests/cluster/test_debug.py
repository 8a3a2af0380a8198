"""kubectl trainingjob debug, by a user who has only the chart's role for users."""

import signal

from harness import BUSYBOX, Job, wait_until

# It saves once, and then fails on its second worker. When it resumes, it tries to harm that save.
TRAIN = """
save=$TRAINING_RESUME_FROM
if [ -e mended ]; then
  echo "resumes $(cat "$save/model.bin") with [$*] as $TRAINING_ROLE-$TRAINING_INDEX of $WORLD_SIZE"
  echo spoilt >"$save/model.bin"; rm -rf /checkpoints/step-4/* /checkpoints/* "$save"
  mkdir /checkpoints/step-8 && echo saved-8 >/checkpoints/step-8/model.bin && echo saves
  exit 0
fi
if [ $RANK = 0 ]; then
  [ -n "$save" ] || { mkdir /checkpoints/step-4; echo saved-4 >/checkpoints/step-4/model.bin; }
  for step in $(seq 5 999); do echo "step $step/1000"; sleep 0.3; done
fi
until [ -e /tmp/fail ]; do sleep 0.2; done
echo "NameError: name 'x' is not defined"; exit 1
"""
MEND_AND_RUN = 'cat /checkpoints/step-4/model.bin; touch mended; eval "$TRAINING_COMMAND"'


def failed_job(namespace, user, *flags):
    (user.folder / "train.sh").write_text(TRAIN)
    (user.folder / "rules.yaml").write_text("spec: {recovery: {rules: [{exitCodes: [1], action: Fail}]}}")
    flags = ["--image", BUSYBOX, "--name", "job", "--nodes", "2", "--gpus", "1", "-f", "rules.yaml", *flags]
    user.run("run", "--detach", *flags, "--", "sh", "train.sh", "it's $$ `id`", "$(TRAINING_JOB)/$(id)")
    job = Job(namespace, "job")
    job.wait_status(lambda status: status["checkpoint"]["step"] == 4, "the save")
    job.wait_pod(index=1).release("fail")
    job.wait_phase("Failed")
    return job


def shells_in(namespace):
    return [pod for pod in namespace.pods() if pod.name.startswith("debug-")]


def gpus_of(pod):
    return pod.manifest["spec"]["containers"][0]["resources"].get("limits", {}).get("nvidia.com/gpu")


def assert_resumes(result):
    assert result.stdout == "saved-4\nresumes saved-4 with [it's $$ `id` job/$(id)] as worker-1 of 1\nsaves\n"


def test_it_has_the_failed_replicas_code_and_save_and_cannot_harm_that(namespace, user):
    claim = namespace.claim("data")
    job = failed_job(namespace, user, "--claim", "data", "--setup", "echo installed >/tmp/package", "-e", "WORD=mine")
    before = {path: path.read_bytes() for path in (claim / "job").rglob("*") if path.is_file()}

    assert_resumes(user.run("debug", "job", "--", "sh", "-c", MEND_AND_RUN))
    assert {path: path.read_bytes() for path in (claim / "job").rglob("*") if path.is_file()} == before

    shell = user.start("debug", "job", interactive=True)
    shell.wait_output("/workdir #")
    (pod,) = (pod for pod in shells_in(namespace) if not pod.deleting)
    assert gpus_of(pod) is None and "debug-job-" in user.run("list").stdout
    shell.type('echo "$WORD $(cat /tmp/package) $TRAINING_RUN_ID $(tty)"; exit 7\n')
    assert shell.wait() == 7 and "mine installed" in shell.output and "/dev/pts/" in shell.output
    assert job.get()["metadata"]["uid"].replace("-", "") not in shell.output
    wait_until(lambda: not shells_in(namespace), "the shell's pod to go")

    shell = user.start("debug", "job", "--gpus", "1", "--index", "0", "--", "sh", "-c", "echo at $RANK; sleep 600")
    shell.wait_output("at 0")
    assert [gpus_of(pod) for pod in shells_in(namespace)] == ["1"]
    shell.process.send_signal(signal.SIGTERM)
    wait_until(lambda: not shells_in(namespace), "the shell's pod to go")
    assert [each["metadata"]["name"] for each in namespace.cluster.api.list(namespace.jobs_path)] == ["job"]


def test_it_fetches_the_save_from_a_store_and_writes_nothing_there(namespace, user, bucket):
    failed_job(namespace, user, *bucket.flags).wait_no_live_pods()
    before = bucket.list()

    assert_resumes(user.run("debug", "job", "--", "sh", "-c", MEND_AND_RUN))
    assert bucket.list() == before
