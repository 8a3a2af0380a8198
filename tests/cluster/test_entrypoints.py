"""Images that have only an entrypoint, under the restricted Pod Security level."""

import pytest

from harness import images, merge, scripts

USER = 12345
TRAIN = """#!/bin/bash
echo "run $TRAINING_ATTEMPT from [$TRAINING_RESUME_FROM] with [$*] as $UID in $PWD, $FROM_IMAGE, [$LD_AUDIT]"
if [[ $TRAINING_ATTEMPT == 1 && -n $TRAINING_CHECKPOINT_DIR && -z $TRAINING_RESUME_FROM ]]; then
  echo weights >"$TRAINING_CHECKPOINT_DIR/step-4.bin"
  echo "step 4/9 loss 0.5"
  echo "ConnectionResetError: the store went away"; exit 1
fi
echo "step 9/9 loss 0.25"
[[ $* != --keep ]] || echo weights >model.pt
"""
OVERWRITE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int count, char** words) {
  printf("pid %d with %s\n", getpid(), words[1]);
  fflush(stdout);
  FILE* save = chdir(getenv("TRAINING_CHECKPOINT_DIR")) ? NULL : fopen("step-4.bin", "w");
  if (count > 2) pause();
  return save == NULL;
}
"""
RESTRICTED = {
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "readOnlyRootFilesystem": True,
    "runAsNonRoot": True,
    "seccompProfile": {"type": "RuntimeDefault"},
}


@pytest.fixture
def script_image(cluster, namespace, tmp_path):
    (tmp_path / "train").write_text(TRAIN)
    (tmp_path / "train").chmod(0o755)
    files = images.with_libraries("/bin/bash") | {"app/train": tmp_path / "train", "bin/sh": "/bin/bash"}
    settings = {"Entrypoint": ["./train"], "Cmd": ["--epochs", "3"], "Env": ["FROM_IMAGE=kept"], "WorkingDir": "/app"}
    (tmp_path / "app").mkdir()
    (tmp_path / "app").chmod(0o777)
    files = {"app": tmp_path / "app", **files}
    return images.import_image(cluster, namespace.name, files, tmp_path, User=str(USER), **settings)


@pytest.fixture(params=[["gcc", "-static"], ["musl-gcc"]], ids=["static", "musl"])
def unwilling_image(request, cluster, namespace, tmp_path):
    (tmp_path / "train.c").write_text(OVERWRITE)
    scripts.execute(*request.param, tmp_path / "train.c", "-o", tmp_path / "train")
    loader = f"lib/ld-musl-{scripts.execute('uname', '-m').stdout.strip()}.so.1"
    files = {"train": tmp_path / "train", loader: f"/{loader}"}
    return images.import_image(cluster, namespace.name, files, tmp_path, User=str(USER), Entrypoint=["/train"])


@pytest.fixture
def saves(namespace):
    namespace.cluster.api.patch(
        namespace.path, {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    )
    folder = namespace.claim() / "job"
    folder.mkdir()
    for each in folder, folder.parent:
        each.chmod(0o777)
    return folder


def start(namespace, image, args=None, **spec):
    container = {"name": "main", "image": image, "securityContext": RESTRICTED} | ({"args": args} if args else {})
    defaults = {"template": {"spec": {"containers": [container]}}, "checkpoint": {"claimName": "checkpoints"}}
    return namespace.run(**merge(defaults, spec))


@pytest.mark.parametrize(
    ("args", "first", "second"),
    [
        (None, "--epochs 3", "--epochs 3"),
        (["--from=$(TRAINING_RESUME_FROM)", "$$5"], "--from= $5", "--from=/checkpoints/step-4.bin $5"),
    ],
    ids=["the image's arguments", "the manifest's"],
)
def test_an_entrypoint_is_supervised_and_resumed_as_its_image_set_it_up(
    namespace, saves, script_image, args, first, second
):
    job = start(namespace, script_image, args)

    status = job.wait_phase("Succeeded")

    assert (status["progressSummary"], job.causes()) == ("100% step 9 loss 0.25", ["Transient"])
    assert not job.condition("Supervised")
    (pod,) = job.pods()
    assert "command" not in pod.spec["containers"][0]
    assert [line for line in pod.logs().splitlines() if line.startswith("run")] == [
        f"run 1 from [] with [{first}] as {USER} in /app, kept, []",
        f"run 2 from [/checkpoints/step-4.bin] with [{second}] as {USER} in /app, kept, []",
    ]


def test_an_entrypoint_goes_on_from_saves_that_were_there(namespace, saves, script_image):
    (saves / "step-4.bin").write_text("weights")
    job = start(namespace, script_image, checkpoint={"existing": "Resume"}, setup="echo >/checkpoints/set-up")

    job.wait_phase("Succeeded")

    assert (job.causes(), (saves / "set-up").exists()) == ([], True)
    assert "from [/checkpoints/step-4.bin]" in job.wait_pods(1, "Succeeded")["worker-0"].logs()


def test_an_init_system_stays_process_1(cluster, namespace, saves, tmp_path):
    (tmp_path / "init").write_text("#!/bin/bash -e\n[[ $$ == 1 ]]\n")
    (tmp_path / "init").chmod(0o755)
    files = images.with_libraries("/bin/bash") | {"init": tmp_path / "init"}
    image = images.import_image(cluster, namespace.name, files, tmp_path, User=str(USER), Entrypoint=["/init"])

    assert start(namespace, image).wait_phase("Succeeded")["attempt"] == 1


def test_run_takes_an_image_with_no_command_and_brings_its_files_home(user, script_image):
    assert "with [--epochs 3] as" in user.run("run", "--image", script_image).stdout
    assert "with [--keep] as" in user.run("run", "--image", script_image, "--", "--keep").stdout
    assert [file.read_text() for file in user.folder.rglob("model.pt")] == ["weights\n"]
    assert "Ray runs no entrypoint" in user.error("run", "--image", script_image, "--framework", "Ray")


def test_a_program_that_cannot_be_taken_over_runs_as_it_is_and_the_job_says_so(namespace, saves, unwilling_image):
    job = start(namespace, unwilling_image, ["--fast", "wait"], template={"spec": {"terminationGracePeriodSeconds": 1}})

    job.wait_condition("Supervised", "False", "NoCommand", "will not be resumed")

    assert job.wait_pod().logs() == "pid 1 with --fast\n"
    assert (job.phase(), job.causes(), (saves / "step-4.bin").exists()) == ("Running", [], True)


@pytest.mark.parametrize(("existing", "reason"), [(None, "ExistingSaves"), ("Resume", "NoSupervisor")])
def test_such_a_program_cannot_overwrite_saves_that_were_there(namespace, saves, unwilling_image, existing, reason):
    (saves / "step-4.bin").write_text("weights")
    (saves / "step-4.bin").chmod(0o666)
    job = start(namespace, unwilling_image, ["--fast"], checkpoint={"existing": existing} if existing else {})

    job.wait_condition("Failed", reason=reason)

    assert (saves / "step-4.bin").read_text() == "weights"
