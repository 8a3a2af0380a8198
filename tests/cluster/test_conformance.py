"""Each framework, used as its own documentation has it, on two nodes. docs/frameworks.md gives the same recipes."""

import json
from dataclasses import dataclass, field
from datetime import datetime

import pytest

from harness import TRAINING_TIMEOUT, holds_for, training_job, wait_until

pytestmark = pytest.mark.heavy

STEPS, HELD_AT, LAST_SAVED = 200, 130, 100
ACCELERATE = [
    *("accelerate", "launch", "--multi_gpu", "--num_machines=$(WORLD_SIZE)", "--machine_rank=$(NODE_RANK)"),
    *("--num_processes=$(TRAINING_NUM_PROCESSES)", "--main_process_ip=$(MASTER_ADDR)"),
    "--main_process_port=$(MASTER_PORT)",
]


@dataclass
class Recipe:
    launcher: list
    script: str
    save: str  # The end of the path of the one at step 100.
    job: dict = field(default_factory=lambda: {"gpus": 2})
    seen_at: int = HELD_AT  # The last step that it has shown by then.
    lag: int = 5  # In steps. A bar is not drawn at each, and Transformers reports every five seconds.
    counts_anew: bool = False  # In each attempt.
    keeps_pods: bool = True

    @property
    def size(self):
        return 2 * self.job.get("gpus", 1)


JAX = {"framework": "JAX", "environment": "jax"}
RECIPES = {
    "lightning": Recipe(["python"], "lightning_defaults.py", "epoch=1-step=100.ckpt", seen_at=100),
    "transformers-torchrun": Recipe(["torchrun"], "transformers_trainer.py", "checkpoint-100", lag=100),
    "transformers-accelerate": Recipe(ACCELERATE, "transformers_trainer.py", "checkpoint-100", lag=100),
    "nanogpt": Recipe(["torchrun"], "single_file_loop.py", "ckpt.pt"),
    "asynchronous-saves": Recipe(["torchrun"], "asynchronous_saves.py", "step_100"),
    "jax-orbax": Recipe(["python"], "jax_orbax.py", "/100", JAX),
    "keras": Recipe(["python"], "keras_on_jax.py", "epoch-2.keras", JAX),
    "xgboost": Recipe(
        ["python"],
        "xgboost_collective.py",
        "model_100.ubj",
        {"framework": "XGBoost", "environment": "pytorch"},
        counts_anew=True,
        keeps_pods=False,
    ),
}
CASES = [
    pytest.param(name, mode, marks=[] if (name, mode) == ("lightning", "InPlace") else [pytest.mark.long])
    for name in RECIPES
    for mode in ("NewPods", "InPlace")
]


def witnessed(folder, rank, attempt):
    file = folder / f".witness-{rank}"
    lines = file.read_text().split("\n")[:-1] if file.exists() else []
    return {entry["step"]: entry for entry in map(json.loads, lines) if entry["attempt"] == attempt}


def warnings_of(job):
    return {event["reason"] for event in job.events() if event["type"] == "Warning"} - {"ReplicaFailed"}


def spread_over_nodes(name):
    selector = {"matchLabels": {"trainingjob.dev/job": name}}
    apart = {"labelSelector": selector, "topologyKey": "kubernetes.io/hostname"}
    affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}
    # JAX takes SIGTERM for a mere notice, and so uses up the whole grace.
    return {"spec": {"affinity": affinity, "terminationGracePeriodSeconds": 5}}


@pytest.mark.parametrize(("name", "mode"), CASES)
def test_it_trains_as_one_group_shows_its_progress_and_resumes_from_its_newest_save(namespace, name, mode):
    recipe = RECIPES[name]
    command = [*recipe.launcher, f"conformance/{recipe.script}"]
    spec = {"recovery": {"restartMode": mode}, "template": spread_over_nodes(name), **recipe.job}
    job, folder = training_job(namespace, command, workers=2, name=name, **spec)

    def is_held():
        assert not job.causes()
        return all(HELD_AT in witnessed(folder, rank, 1) for rank in range(recipe.size))

    wait_until(is_held, "every rank to be held", TRAINING_TIMEOUT)
    first = witnessed(folder, 0, 1)
    assert {entry["size"] for entry in first.values()} == {recipe.size}
    assert len({pod.node for pod in job.pods()}) == 2
    shown = range(recipe.seen_at - recipe.lag, HELD_AT + 1)
    progress = job.wait_status(lambda status: status["progress"]["step"] in shown, "its step")["progress"]
    near = [entry["loss"] for step, entry in first.items() if abs(step - progress["step"]) <= 2]
    assert 0.99 * min(near) <= float(progress["metrics"]["loss"]) <= 1.01 * max(near)

    # The controller judges a group ten seconds after its first step.
    first_step = datetime.fromisoformat(job.status()["records"]["attempt"]["run"]["firstStepTime"])
    left = 20 - (datetime.now().astimezone() - first_step).total_seconds()
    holds_for(max(left, 1), lambda: not warnings_of(job), "no warning")
    job.wait_pod(index=1).exec(f"kill -KILL {witnessed(folder, recipe.size - 1, 1)[HELD_AT]['pid']}", check=False)
    job.wait_status(lambda status: status["attempt"] > 1, "a restart")

    status = job.wait_phase("Succeeded", TRAINING_TIMEOUT)
    assert status["attempt"] == 2
    in_place = mode == "InPlace" and recipe.keeps_pods
    assert status["records"]["attempt"]["run"]["resumeFrom"].endswith(recipe.save)
    assert {pod.attempt for pod in job.pods() if pod.phase == "Succeeded"} == {1 if in_place else 2}
    for rank in range(recipe.size):
        assert list(witnessed(folder, rank, 2)) == list(range(LAST_SAVED + 1, STEPS + 1))
    # It has gone on from the weights that were saved.
    assert witnessed(folder, 0, 2)[HELD_AT]["loss"] == pytest.approx(first[HELD_AT]["loss"], rel=0.1)
    assert status["progress"]["step"] == pytest.approx(STEPS - LAST_SAVED if recipe.counts_anew else STEPS, abs=1)
    expected = {"CountsFromStart": recipe.counts_anew, "AllPodsReplaced": mode == "InPlace" and not in_place}
    assert warnings_of(job) == {reason for reason, is_expected in expected.items() if is_expected}
