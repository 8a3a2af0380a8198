"""Daily work with the plugin, by a user who has only the chart's role for users."""

import hashlib
import json
import os
import random
import re

import yaml

from harness import BUSYBOX, Job, wait_until

RUN = ["run", "--image", BUSYBOX]

# Fails after step 6 unless a file says that it is mended, and saves every fourth step.
TRAIN = """
step=${TRAINING_RESUME_FROM##*-}
echo "from [$TRAINING_RESUME_FROM] $(cat "$TRAINING_RESUME_FROM/model.bin" 2>/dev/null) with [$*]"
while [ $((step += 1)) -le 10 ]; do
  echo "step $step/10 loss 0.$((20 - step))"
  [ $((step % 4)) = 0 ] && mkdir /checkpoints/step-$step && echo "saved-$step" >/checkpoints/step-$step/model.bin
  sleep 0.4
  [ $step = 6 ] && [ ! -e mended ] && { echo "NameError: name 'x' is not defined" >&2; exit 1; }
done
exit 0
"""


def code_in(namespace):
    return namespace.cluster.api.list(f"{namespace.path}/configmaps", labelSelector="trainingjob.dev/code")


def test_it_ships_the_folder_follows_a_restart_and_keeps_the_text_as_text(namespace, user):
    (user.folder / "bin").mkdir()
    (user.folder / "bin/go.sh").write_text(
        """#!/bin/sh
        echo "$TRAINING_ATTEMPT: $(find . -type f | sort | xargs) $(md5sum <weights) [$*] $WORD"
        touch made-here; rm made-here
        [ $TRAINING_ATTEMPT = 2 ] || exit 9
        """
    )
    (user.folder / "bin/go.sh").chmod(0o700)
    (user.folder / "weights").write_bytes(weights := random.Random(1).randbytes(2_100_000))
    (user.folder / ".gitignore").write_text("*.log\n")
    for name in ".env", "old.log":
        (user.folder / name).write_text("private")
    base = {"spec": {"template": {"spec": {"securityContext": {"runAsUser": 1234}}}}}
    (user.folder.parent / "base.yaml").write_text(yaml.safe_dump(base))

    arguments = ["[1,2]", "a  b", "$$", "-n", "$(TRAINING_ROLE)"]
    result = user.run(*RUN, "-f", "../base.yaml", "--env", "WORD=$$ `x`", "--", "bin/go.sh", *arguments)

    line = f"./.gitignore ./bin/go.sh ./weights {hashlib.md5(weights).hexdigest()}  - [[1,2] a  b $$ -n worker] $$ `x`"
    assert [each for each in result.stdout.splitlines() if "supervisor" not in each] == [f"1: {line}", f"2: {line}"]
    assert "Left out as secret: .env\nLeft out by .gitignore: old.log\n" in result.stderr
    assert re.search(r"--- go-\w{5} Succeeded", result.stderr)
    assert len(code_in(namespace)) == 3


def test_equal_code_is_stored_once_and_goes_with_its_last_job(namespace, user):
    (user.folder / "train.sh").write_text("sleep 600")
    sweep = [user.start(*RUN, "--detach", "--name", name, "--", "sh", "train.sh") for name in ("a", "b")]
    assert [(each.wait(), each.output) for each in sweep] == [(0, "a\n"), (0, "b\n")]
    assert "choose another --name" in user.error(*RUN, "--name", "a", "--", "true")
    copy = yaml.safe_load(user.run(*RUN, "--dry-run", "--name", "copy", "--", "sh", "train.sh").stdout)
    namespace.apply(copy).wait_phase("Running")
    (part,) = code_in(namespace)
    assert sorted(owner["name"] for owner in part["metadata"]["ownerReferences"]) == ["a", "b", "copy"]

    assert "not found" in user.error("delete", "a", "absent")
    user.run("delete", "a", "tj/b")
    wait_until(lambda: len(code_in(namespace)[0]["metadata"]["ownerReferences"]) == 1, "the others to let go")
    user.run("delete", "copy")
    wait_until(lambda: not code_in(namespace), "the code to go")


def test_a_refusal_leaves_nothing_behind(namespace, user):
    (user.folder / "base.yaml").write_text("spec: {recovry: {}}")
    assert 'unknown field "spec.recovry"' in user.error(*RUN, "-f", "base.yaml", "--", "true")

    metadata = {"name": "big", "labels": {"trainingjob.dev/code": "x"}}
    metadata["annotations"] = {"trainingjob.dev/bytes": str(64 << 20)}
    namespace.cluster.api.create(f"{namespace.path}/configmaps", {"metadata": metadata})
    assert "may have 64.0 MiB" in user.error(*RUN, "--", "true")
    namespace.kubectl("delete", "configmap", "big")

    namespace.quota("none", {"count/configmaps": 0})
    assert re.search("quota.*nothing was started", user.error(*RUN, "--", "true"))
    assert json.loads(user.run("list", "-o", "json").stdout) == []


def test_on_a_terminal_ctrl_c_leaves_the_job_running_and_exec_opens_a_shell(namespace, user):
    (user.folder / "marker").write_text("in the folder")
    flags = ["--name", "job", "--nodes", "2", "--gpus", "1", "--framework", "generic"]
    run = user.start(*RUN, *flags, "--", "sh", "-c", "echo step 5/10 loss 0.25; sleep 600", interactive=True)
    run.wait_output("step 5/10")
    run.type("\x03")
    assert run.wait() == 130
    assert "kubectl trainingjob delete job" in run.output

    Job(namespace, "job").wait_status(lambda status: status["phase"] == "Running" and status["progress"]["step"] == 5)
    shell = user.start("exec", "job", "--index", "1", interactive=True)
    shell.wait_output("#")
    shell.type('echo "$TRAINING_INDEX $(cat marker) $(tty)"; exit 7\n')
    shell.wait_output("1 in the folder /dev/pts/")
    assert shell.wait() == 7
    assert user.run("exec", "job", "--", "cat", stdin="piped").stdout == "piped"

    for command, shown in [("list", r"job +Running +5/10 \(50%\) +0.25 +\S+ +2 +0\.\d\d"), ("history", r"\(Running\)")]:
        screen = user.start(command, *["job"] * (command != "list"), interactive=True)
        assert screen.wait() == 0 and re.search(shown, screen.output), screen.output
    assert "No TrainingJob found" in user.run("list", "-l", "team=other").stderr


def test_rerun_revives_a_failed_job_and_branches_off_one_that_succeeded(namespace, user):
    claim = namespace.claim("data")
    (user.folder / "train.sh").write_text(TRAIN)
    failed = user.run(*RUN, "--name", "first", "--claim", "data", "--", "sh", "train.sh", check=False)
    assert failed.returncode == 1 and "first Failed" in failed.stderr
    attempts = json.loads(user.run("history", "first", "-o", "json").stdout)
    assert [(each["reason"], each["fromStep"], each["lastStep"], each["stepsRedone"]) for each in attempts[:2]] == [
        ("Permanent", 0, 6, 2),
        ("Permanent", 4, 6, 2),
    ]

    (user.folder / "mended").touch()
    revived = user.run("rerun", "first", "--name", "second", "--code")
    assert revived.stdout.startswith("from [/checkpoints/step-4] saved-4 with []\nstep 5/10")
    assert sorted(os.listdir(claim / "first")) == ["step-4", "step-8"]

    (user.folder / "train.sh").unlink()
    branch = user.run("rerun", "second", "--name", "third", "--", "sh", "train.sh", "--lr=2")
    assert branch.stdout.startswith("from [/earlier-checkpoints/step-8] saved-8 with [--lr=2]\nstep 9/10")
    fresh = user.run("rerun", "third", "--fresh", "--detach").stdout.strip()
    assert fresh.startswith("first-")
    assert user.run("logs", fresh, "-f").stdout.startswith("from []  with [--lr=2]\nstep 1/10")
    assert sorted(os.listdir(claim / fresh)) == ["step-4", "step-8"]


def test_with_nowhere_to_save_an_attached_run_brings_its_results_back(namespace, user):
    (user.folder / "train.sh").write_text("mkdir out; echo trained >out/model.bin")
    result = user.run(*RUN, "--name", "job", "--", "sh", "train.sh")
    assert "a lost pod costs this job all its steps" in result.stderr
    assert "came back, into ./trainingjob-results/job/" in result.stderr
    assert (user.folder / "trainingjob-results/job/out/model.bin").read_text() == "trained\n"
    assert "has no claim and no store" in user.error("download", "job", "x")

    again = user.run("rerun", "job", "--code", "--dry-run")
    assert "Left out as the results of earlier jobs" in again.stderr
    assert "awaitPickUp" not in yaml.safe_load(again.stdout)["spec"]["code"]


def test_download_fetches_a_folder_or_its_newest_save_even_when_the_job_is_gone(namespace, user):
    namespace.claim("data")
    (user.folder / "train.sh").write_text(TRAIN)
    (user.folder / "mended").touch()
    user.run(*RUN, "--name", "job", "--claim", "data", "--", "sh", "train.sh")

    screen = user.start("download", "job", "all", interactive=True)
    assert screen.wait() == 0 and "Downloaded" in screen.output, screen.output
    assert (user.folder / "all/step-4/model.bin").read_text() == "saved-4\n"

    assert "download job DIR" in user.run("delete", "job").stderr
    assert "--claim or --store" in user.error("download", "job", "newest")
    user.run("download", "job", "newest", "--checkpoint", "--claim", "data")
    assert [each.read_text() for each in (user.folder / "newest").rglob("model.bin")] == ["saved-8\n"]
    assert user.run("download", "other", "none", "--claim", "data", check=False).returncode == 2
    assert namespace.cluster.api.list(namespace.jobs_path) == []


def test_a_job_that_fails_at_once_still_shows_its_output(user):
    result = user.run(*RUN, "--", "sh", "-c", "echo first; pythn", check=False)
    assert result.returncode == 1
    # A container's log keeps no order between its two streams.
    assert {"first", "sh: pythn: not found"} <= set(result.stdout.splitlines())


def test_a_name_that_is_used_again_overwrites_no_save(namespace, user):
    (claim := namespace.claim("data") / "again/step-4").mkdir(parents=True)
    (claim / "model.bin").write_text("earlier")
    result = user.run(*RUN, "--name", "again", "--claim", "data", "--", "sh", "-c", "rm -r /checkpoints/*", check=False)
    assert result.returncode == 1 and "was there before this job" in result.stderr
    assert (claim / "model.bin").read_text() == "earlier"


def test_a_sweep_is_sorted_compared_and_drawn_after_it_has_ended(namespace, user):
    namespace.claim("data")
    (user.folder / "train.sh").write_text(
        """
        step=${TRAINING_RESUME_FROM##*-}
        while [ $((step += 1)) -le 9 ]; do
          echo "step $step/9 loss $2.$((10 - step)) accuracy 0.$2"
          [ $step = 4 ] && mkdir /checkpoints/step-4 && echo saved >/checkpoints/step-4/model.bin
          sleep 0.6
          [ $2$step$TRAINING_ATTEMPT = 261 ] && exit 9
        done
        exit 0
        """
    )
    (user.folder / "sweep.yaml").write_text("metadata: {labels: {sweep: lr}}")
    for name, rate in {"a": "2", "b": "1", "c": "3"}.items():
        flags = ["--detach", "-f", "sweep.yaml", "--name", name, "--claim", "data"]
        user.run(*RUN, *flags, "--", "sh", "train.sh", "--lr", rate, "--epochs", "1")
    user.run("wait", "-l", "sweep=lr")

    table = user.run("list", "--sort-by", "accuracy", "--reverse").stdout.splitlines()
    assert table[0].split()[3:5] + table[0].split()[-1:] == ["LOSS", "ACCURACY", "ARGUMENTS"]
    assert [(row.split()[0], row.split()[5], row.split()[-1]) for row in table[1:]] == [
        ("c", "0.3", "--lr=3"),
        ("a", "0.2", "--lr=2"),
        ("b", "0.1", "--lr=1"),
    ]
    assert "they have accuracy, loss" in user.error("list", "-m", "acuracy")

    one = user.run("status", "a").stdout
    assert re.search(r"\nLoss +█.* 2\.\d\n(.*\n){3} +↑ +restart\n +steps [1-3] to 9\n", one), one
    together = user.start("status", "a", "b", "c", interactive=True)
    assert together.wait() == 0
    assert all(text in together.output for text in ("aaa", "bbb", "ccc", "aA", "a: a, b: b, c: c")), together.output


def test_a_failure_or_a_warning_shows_at_a_glance_with_what_to_type_next(namespace, user):
    (user.folder / "train.sh").write_text(
        "[ $RANK = 0 ] && sleep 600; echo \"NameError: name 'x' is not defined\"; exit 1"
    )
    failed = user.run(*RUN, "--name", "bad", "--nodes", "2", "--", "sh", "train.sh", check=False)
    assert Job(namespace, "bad").columns()["ATTENTION"] == "Permanent: NameError: name 'x' is not defined"
    steps = re.findall(r"kubectl trainingjob (.*?)  #", user.run("status", "bad").stdout)
    assert [step.split()[0] for step in steps] == ["logs", "debug", "rerun"]
    assert all(step in failed.stderr for step in steps)
    assert "NameError" in user.run(*steps[0].replace(f"-n {namespace.name}", "").split()).stdout

    (user.folder / "base.yaml").write_text("spec: {progress: {pattern: '('}}")
    run = user.start(*RUN, "--name", "odd", "-f", "base.yaml", "--", "sleep", "600", interactive=True)
    run.wait_output("InvalidPattern: ")
    user.start("watch", "odd").wait_output("InvalidPattern: ")
    user.run(*RUN, "--name", "big", "--gpus", "99", "--detach", "--", "true")
    Job(namespace, "big").wait_condition("Running", "False", "Unschedulable")
    rows = user.run("list").stdout.splitlines()[1:]
    assert [row.split("  ")[-1].strip() for row in rows[1:]] == ["Unschedulable", "Warning: InvalidPattern"]
    assert "NameError" in rows[0]


def test_a_rerun_in_the_same_folder_keeps_the_run_id(namespace, user):
    namespace.claim("data")
    (user.folder / "train.sh").write_text(
        'echo "$TRAINING_RUN_ID"; mkdir -p /checkpoints/step-4; echo 4 >/checkpoints/step-4/model.bin; exit $1'
    )
    (user.folder / "base.yaml").write_text("spec: {recovery: {maxRestarts: 1}}")
    first = user.run(
        *RUN, "--name", "a", "--claim", "data", "-f", "base.yaml", "--", "sh", "train.sh", "9", check=False
    )
    revived = user.run("rerun", "a", "--name", "b", "--", "sh", "train.sh", "0")
    branch = user.run("rerun", "b")

    ids = [re.findall(r"^[0-9a-f]{32}$", each.stdout, re.MULTILINE) for each in (first, revived, branch)]
    assert ids[0] == ids[1] * 2 and len(ids[2]) == 1 and ids[2] != ids[1]
    assert "optimizer keeps its old settings" in revived.stderr and "optimizer" not in branch.stderr


def test_a_relative_checkpoint_dir_is_in_the_shipped_folder(namespace, user):
    claim = namespace.claim("data")
    (user.folder / "train.sh").write_text('mkdir -p output; echo "$TRAINING_CHECKPOINT_DIR" >output/model.bin')
    user.run(*RUN, "--name", "kept", "--claim", "data", "--checkpoint-dir", "./output", "--", "sh", "train.sh")
    user.run(*RUN, "--name", "alone", "--checkpoint-dir", "output/", "--", "sh", "train.sh")

    assert (claim / "kept/model.bin").read_text() == "/workdir/output\n"
    assert (user.folder / "trainingjob-results/alone/output/model.bin").read_text() == "/workdir/output\n"


def test_many_runs_at_once_keep_within_the_namespaces_bound(namespace, user):
    metadata = {"name": "big", "labels": {"trainingjob.dev/code": "x"}}
    metadata["annotations"] = {"trainingjob.dev/bytes": str((64 << 20) - 3_500_000)}
    namespace.cluster.api.create(f"{namespace.path}/configmaps", {"metadata": metadata})
    (user.folder / "base.yaml").write_text("spec: {suspend: true}")
    (user.folder / "weights").write_bytes(random.Random(1).randbytes(1_100_000))
    for number in range(20):
        (user.folder / f"{number}.txt").touch()
    runs = [user.start(*RUN, "-f", "base.yaml", "-d", "--exclude", f"{n}.txt", "--", "true") for n in range(20)]

    assert sorted(run.wait() for run in runs) == [0] * 3 + [2] * 17
    assert len(code_in(namespace)) == 1 + 3 * 2 and len(namespace.cluster.api.list(namespace.jobs_path)) == 3
