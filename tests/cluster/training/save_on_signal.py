"""Saves only when it is signalled or asked: save_on_signal.py LIBRARY [HANDLER].

Each rank notes every step that it takes, and the plain loop every signal that it gets.
"""

import os
import signal
import sys
import time
from pathlib import Path

FOLDER = Path(os.environ["TRAINING_CHECKPOINT_DIR"])
GIVEN = os.environ["TRAINING_RESUME_FROM"] or None


def note(what, rank, value):
    with open(FOLDER / f".{what}-{os.environ['TRAINING_ATTEMPT']}-{rank}", "a") as file:
        print(value, file=file)


def plain(name="SIGTERM", seconds_to_save="0"):
    import torch
    import torch.distributed as dist

    def on_signal(*_):
        note("signals", dist.get_rank(), time.time())
        asked.fill_(1)

    dist.init_process_group("gloo")
    asked = torch.zeros(1)
    signal.signal(getattr(signal, name), on_signal)
    batches = iter(torch.utils.data.DataLoader(range(10**6), num_workers=1))
    for step in range(torch.load(GIVEN)["step"] + 1 if GIVEN else 1, 10**6):
        next(batches)
        time.sleep(0.1)
        note("steps", dist.get_rank(), step)
        print(f"step {step} loss 0.5")
        # The signal can come between two ranks' looks, so they agree on it.
        dist.all_reduce(agreed := asked.clone())
        if agreed.item():
            time.sleep(float(seconds_to_save))
            next(batches)
            dist.barrier()
            if dist.get_rank() == 0:
                torch.save({"step": step}, FOLDER / f"step-{step}.pt")
            if name == "SIGTERM":
                return
            asked.zero_()


def lightning(handler=""):
    import lightning
    import torch

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(4, 1)

        def training_step(self, batch):
            # So that the signal mostly finds some ranks in a collective, and others before it.
            time.sleep(0.1 if self.global_rank == 1 else 0.02)
            return self.layer(batch).square().mean()

        def validation_step(self, _):
            time.sleep(0.5)
            self.log("val_loss", 1.0)

        def on_train_batch_end(self, *_):
            note("steps", self.global_rank, self.global_step)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.005)

    kinds, loader = lightning.pytorch.callbacks, torch.utils.data.DataLoader
    callbacks, data = [], [loader(torch.zeros(100000, 4))]
    if handler == "own":
        callbacks = [kinds.ModelCheckpoint(save_on_exception=True)]
    if handler == "validating":
        # Most stops come during a validation, and only the first epoch is good enough to be saved.
        callbacks = [kinds.ModelCheckpoint(monitor="val_loss"), kinds.EarlyStopping("val_loss", patience=10**6)]
        data = [loader(torch.zeros(12, 4)), loader(torch.zeros(4, 4))]
    trainer = lightning.Trainer(num_nodes=2, devices=2, max_epochs=10**6, callbacks=callbacks, default_root_dir=FOLDER)
    trainer.fit(Model(), *data, ckpt_path=GIVEN)


def orbax():
    import jax
    import numpy as np
    import orbax.checkpoint as ocp
    from jax.experimental import multihost_utils

    jax.distributed.initialize()
    with ocp.CheckpointManager(FOLDER, options=ocp.CheckpointManagerOptions(save_interval_steps=10**6)) as manager:
        for step in range(int(Path(GIVEN).name) + 1 if GIVEN else 1, 10**6):
            time.sleep(0.1)
            multihost_utils.sync_global_devices("step")
            note("steps", jax.process_index(), step)
            print(f"step {step} loss 0.5")
            manager.save(step, args=ocp.args.PyTreeSave({"step": np.array(step)}, enable_pinned_host_transfer=False))
            if manager.reached_preemption(step):
                return


def transformers(handler=""):
    import torch
    from tiny_trainer import tiny_trainer
    from transformers import TrainerCallback

    class Witness(TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            note("steps", args.process_index, state.global_step)

    # Only for want of GPUs: a group on CPUs loads its optimizer to "cpu:0", which PyTorch does not know.
    torch.serialization.register_package(11, lambda _: None, lambda data, place: data if place == "cpu:0" else None)
    settings = {"jit": {"save_strategy": "no", "enable_jit_checkpoint": True}, "never": {"save_strategy": "no"}}
    trainer = tiny_trainer(max_steps=10**6, use_cpu=True, **settings.get(handler, {"save_steps": 10**6}))
    trainer.add_callback(Witness)
    trainer.train(resume_from_checkpoint=GIVEN)
    note("published", trainer.args.process_index, 1)


globals()[sys.argv[1]](*sys.argv[2:])
