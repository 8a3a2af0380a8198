"""Logs to a tracker as docs/progress.md says. It is killed in its first attempt, and raises in its second."""

import contextlib
import os
import signal
import sys

tracker, trainer_kind, mlflow_recipe = sys.argv[1:]
ATTEMPT, FOLDER = int(os.environ["TRAINING_ATTEMPT"]), os.environ["TRAINING_CHECKPOINT_DIR"]
RESUME_FROM = os.environ["TRAINING_RESUME_FROM"] or None
STEPS, SAVE_EVERY = 12, 2
assert bool(RESUME_FROM) == (ATTEMPT > 1 and trainer_kind != "loop")


def after_step(step):
    if (ATTEMPT, step) == (1, 5):
        os.kill(os.getpid(), signal.SIGKILL)
    if (ATTEMPT, step) == (2, 9):
        raise ConnectionResetError("Connection reset by peer")


def own_loop():
    if tracker == "wandb":
        import wandb

        wandb.init()
    for step in range(4 * ATTEMPT - 3, STEPS + 1):
        if tracker == "wandb":
            wandb.log({"loss": 1 / step}, step=step)
        else:
            mlflow.log_metric("loss", 1 / step, step=step)
        after_step(step)


def with_transformers():
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainerCallback, TrainingArguments

    class Faults(TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            after_step(state.global_step)

    model = GPT2LMHeadModel(GPT2Config(vocab_size=8, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0))
    data = [dict.fromkeys(["input_ids", "labels"], torch.arange(8))] * 200
    # As a script with HfArgumentParser has it, so the parameters differ between attempts.
    settings = {"report_to": tracker, "resume_from_checkpoint": RESUME_FROM, "use_cpu": True}
    arguments = TrainingArguments(FOLDER, max_steps=STEPS, save_steps=SAVE_EVERY, logging_steps=1, **settings)
    Trainer(model, arguments, train_dataset=data, callbacks=[Faults]).train(resume_from_checkpoint=RESUME_FROM)


def with_lightning():
    import lightning
    import torch
    from lightning.pytorch.callbacks import ModelCheckpoint
    from lightning.pytorch.loggers import MLFlowLogger, WandbLogger

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(8, 8)

        def training_step(self, batch):
            loss = self.layer(batch).square().mean()
            self.log("loss", loss)
            return loss

        def on_train_batch_end(self, *_):
            after_step(self.global_step)

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters())

    logger = WandbLogger(save_dir=os.environ["TRAINING_LOG_DIR"]) if tracker == "wandb" else MLFlowLogger(**run)
    trainer = lightning.Trainer(
        max_steps=STEPS, logger=logger, log_every_n_steps=1, callbacks=[ModelCheckpoint(FOLDER)]
    )
    trainer.fit(Model(), torch.utils.data.DataLoader(torch.ones(SAVE_EVERY, 8)), ckpt_path=RESUME_FROM)


run = None
if tracker == "mlflow":
    import mlflow

    exec(mlflow_recipe)
with mlflow.start_run(**run) if run and trainer_kind != "lightning" else contextlib.nullcontext():
    {"loop": own_loop, "transformers": with_transformers, "lightning": with_lightning}[trainer_kind]()
