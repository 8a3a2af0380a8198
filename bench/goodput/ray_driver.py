"""Runs train.py under Ray Train, which restarts all workers after any failure."""

import os

import ray
from ray.train import FailureConfig, RunConfig, ScalingConfig
from ray.train.torch import TorchConfig, TorchTrainer


def train() -> None:
    import train as script

    script.train()


ray.init("auto")
TorchTrainer(
    train,
    torch_config=TorchConfig(backend="gloo", timeout_s=int(os.environ["COLLECTIVE_SECONDS"])),
    scaling_config=ScalingConfig(num_workers=int(os.environ["RANKS"])),
    # The script saves straight to the shared disk, which spares it Ray's own copying.
    run_config=RunConfig(storage_path="/shared/ray", failure_config=FailureConfig(max_failures=-1)),
).fit()
