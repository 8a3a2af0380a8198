"""The recipes of docs/progress.md, with the real libraries, through a kill and an exception."""

import re
import sqlite3

import pytest
import yaml

from harness import TRAINING_TIMEOUT, scripts, training_job

pytestmark = [pytest.mark.heavy, pytest.mark.long]

SECTION = (scripts.ROOT / "docs/progress.md").read_text().split("\n## Trackers")[1].split("\n## ")[0]
RECIPES = dict(re.findall(r"```(\w+)\n(.*?)```", SECTION, re.DOTALL))
SETTINGS = {
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_DIR": "$(TRAINING_LOG_DIR)",
    "MLFLOW_TRACKING_URI": "sqlite:////checkpoints/mlflow.db",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "HF_HUB_OFFLINE": "1",
}


@pytest.fixture(scope="module", autouse=True)
def trackers():
    scripts.execute(scripts.ROOT / "scripts/install", "trackers", timeout=900)


def train(namespace, tracker, trainer):
    variables = [{"name": name, "value": value} for name, value in SETTINGS.items()]
    variables += yaml.safe_load(RECIPES["yaml"])["env"]
    command = ["python", "tracked.py", tracker, trainer, RECIPES["python"]]
    job, folder = training_job(namespace, command, environment="trackers", variables=variables)
    status = job.wait_phase("Succeeded", TRAINING_TIMEOUT)
    assert status["attempt"] == 3
    return job.get()["metadata"]["uid"].replace("-", ""), folder


@pytest.mark.parametrize("trainer", ["loop", "transformers", "lightning"])
def test_mlflow_gets_one_finished_run_with_every_step(namespace, trainer):
    run_id, folder = train(namespace, "mlflow", trainer)

    store = sqlite3.connect(folder / "mlflow.db")
    assert store.execute("select name, status from runs").fetchall() == [(run_id, "FINISHED")]
    assert store.execute("select count(distinct step) from metrics where key = 'loss'").fetchone() == (12,)


@pytest.mark.parametrize("trainer", ["loop", "transformers", "lightning"])
def test_wandb_gives_each_attempts_folder_the_same_id(namespace, trainer):
    run_id, folder = train(namespace, "wandb", trainer)

    assert [each.name for each in folder.glob("logs/wandb/offline-run-*/*.wandb")] == [f"run-{run_id}.wandb"] * 3
