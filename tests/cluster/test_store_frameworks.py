"""Real frameworks on two nodes, with a store and no shared volume.

A resumed run must repeat the first one's weights bit for bit, which it does only with all of the saved state.
"""

import re
import shutil
from dataclasses import dataclass

import pytest
import yaml

from harness import TRAINING_TIMEOUT, Job, preferring, spread, wait_until
from harness.mirroring import published, stored_job
from harness.training import FOLDER, training_template

pytestmark = pytest.mark.heavy

STEPS = 60


@dataclass
class Recipe:
    command: list
    save: str  # The end of a save's path, by its step.
    results: list  # Patterns for files that the finished job's folder must have.


TRANSFORMERS_RESULTS = [
    *(f"checkpoint-60/{name}" for name in ("model.safetensors", "optimizer.pt", "rng_state_0.pth", "rng_state_1.pth")),
    "final/model.safetensors",
]
RECIPES = {
    "transformers": Recipe(["torchrun", "stored/transformers_trainer.py"], "/checkpoint-{}", TRANSFORMERS_RESULTS),
    "lightning": Recipe(["python", "stored/lightning_defaults.py"], "-step={}.ckpt", [r".*/epoch=2-step=60\.ckpt"]),
    "dcp": Recipe(
        ["torchrun", "stored/distributed_checkpoint.py"],
        "/step_{}",
        [f"step_60/{name}" for name in (".metadata", "__0_0.distcp", "__1_0.distcp")],
    ),
}


def weights_in(pod, attempt):
    return {int(step): digest for step, digest in re.findall(rf"evidence {attempt}:(\d+):(\w{{32}})", pod.logs())}


def wait_held(job, step):
    """Returns the pods of the first attempt, and the chief's weights at each step."""
    pods = [pod for _, pod in sorted(job.wait_pods(2, timeout=TRAINING_TIMEOUT).items())]

    def is_held():
        assert not job.causes()
        return all(step in weights_in(pod, 1) for pod in pods)

    wait_until(is_held, f"both ranks to be at step {step}", TRAINING_TIMEOUT, poll=1)
    return pods, weights_in(pods[0], 1)


def go_on(pods, step):
    for pod in pods:
        pod.release(f"go{step}")


def wait_arrived(job, recipe, step):
    ending = recipe.save.format(step)
    return job.wait_status(lambda s: s["checkpoint"]["path"].endswith(ending), f"{ending} to arrive")["checkpoint"]


def assert_repeats(job, first_weights, save):
    """The second attempt takes each step after that save once, and its ranks have the first one's weights."""
    status = job.wait_phase("Succeeded", TRAINING_TIMEOUT + 60)
    assert (status["attempt"], status["records"]["attempt"]["run"]["resumeFrom"]) == (2, save["path"])
    ranks = job.wait_pods(2, "Succeeded").values()
    repeated = range(save["step"] + 1, max(first_weights) + 1)
    assert len({first_weights[step] for step in repeated}) >= 10
    for pod in ranks:
        weights = weights_in(pod, 2)
        assert list(weights) == list(range(save["step"] + 1, STEPS + 1))
        assert [weights[step] for step in repeated] == [first_weights[step] for step in repeated]


def assert_has(files, patterns, under=""):
    for pattern in patterns:
        assert any(re.fullmatch(under + pattern, name) and files[name] for name in files), (pattern, sorted(files))


def case(name, fault):
    return pytest.param(name, fault, marks=[] if (name, fault) == ("transformers", "deleted") else [pytest.mark.long])


CASES = [case(name, fault) for name in RECIPES for fault in ("deleted", "power-cut")]
CASES += [case("transformers", "outage"), case("lightning", "outage"), case("dcp", "cut-off")]


@pytest.mark.parametrize(("name", "fault"), CASES)
def test_it_resumes_with_the_state_of_the_newest_save_that_has_arrived(
    request, namespace, bucket, tmp_path, name, fault
):
    recipe, cluster = RECIPES[name], namespace.cluster
    manifest = stored_job(bucket, template=training_template(recipe.command))
    node = request.getfixturevalue("private_node") if fault in ("power-cut", "cut-off") else None
    if node:
        template = manifest["spec"]["template"]
        manifest["spec"]["roles"] = {"chief": {"template": preferring(node, template)}, "worker": {}}
    job = namespace.apply(manifest)
    pods, weights = wait_held(job, 30)
    assert pods[0].node != pods[1].node and node in (None, pods[0].node)
    save = wait_arrived(job, recipe, 20)

    if fault == "deleted":
        pods[0].delete()
    elif fault == "outage":
        with bucket.outage():
            go_on(pods, 30)
            _, weights = wait_held(job, 50)
            job.wait_condition("MirrorBehind")
            assert job.status()["checkpoint"] == save
        save = wait_arrived(job, recipe, 40)
        pods[0].delete()
    else:
        namespace.kubectl("cordon", node)
        with bucket.throttled(8 << 10):
            go_on(pods, 30)
            _, weights = wait_held(job, 50)
            job.wait_status(lambda s: s["mirror"]["written"]["step"] == 40, "the second save to be on its way")
            bucket.wait_uploading(64 << 10)
            if fault == "power-cut":
                cluster.node_kill(node)
                bucket.drop_connections()
            else:
                cluster.node_isolate(node)
                job.wait_status(lambda s: s["failures"], "the chief to be missed", TRAINING_TIMEOUT)
        if fault == "cut-off":
            # The old chief's share of the second save may arrive before the new one looks, or after.
            given = job.wait_status(
                lambda s: s["attempt"] == 2 and s["phase"] == "Running", "a restart", TRAINING_TIMEOUT
            )
            save = given["records"]["attempt"]["run"]["givenCheckpoint"]
            assert save["step"] in (20, 40)

    assert_repeats(job, weights, save)
    files = published(bucket, tmp_path)
    assert_has(files, recipe.results)
    if name == "transformers":
        # Only the chief rotates, but the worker's part goes with the rest.
        assert {name.split("/")[0] for name in files if name.startswith("checkpoint-")} == {
            "checkpoint-40",
            "checkpoint-60",
        }


@pytest.mark.long
def test_transformers_that_saves_in_its_working_folder_resumes_there(namespace, bucket, user, tmp_path):
    for script in "evidence.py", "transformers_trainer.py":
        shutil.copy(FOLDER / "stored" / script, user.folder)
    template = spread(training_template([]))
    for field in "command", "args", "workingDir":
        del template["spec"]["containers"][0][field]
    (tmp_path / "base.yaml").write_text(yaml.safe_dump({"spec": {"template": template}}))
    flags = ["-f", tmp_path / "base.yaml", "--name", "job", "--nodes", "2", "--detach", *bucket.flags]
    user.run("run", *flags, "--", "torchrun", "transformers_trainer.py", "./output")
    job = Job(namespace, "job")
    pods, weights = wait_held(job, 30)
    save = wait_arrived(job, RECIPES["transformers"], 20)
    assert save["path"] == "/workdir/output/checkpoint-20"

    pods[0].delete()

    assert_repeats(job, weights, save)
    assert_has(published(bucket, tmp_path), TRANSFORMERS_RESULTS, under="working-folder/output/")
