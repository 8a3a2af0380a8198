"""The job of the goodput benchmark: Transformers with torch.compile. It keeps a record, and fails when it is told to.

It fine-tunes a small BERT whose frozen embeddings make each save 512 MB. A sleep stands for the GPU's work.
"""

import datetime
import fcntl
import hashlib
import os
import threading
import time
import uuid
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainerCallback, TrainingArguments

RECORD, SAVES, SAVE_EVERY = Path(os.environ["RECORD"]), Path(os.environ["SAVES"]), int(os.environ["SAVE_EVERY"])
VOCABULARY, PROCESS = 1_000_000, uuid.uuid4().hex
# A peer's watchdog and its preStop hook know these too.
HEARTBEAT, DRAINED, SAVED = Path("/tmp/heartbeat"), Path("/tmp/drained"), Path("/tmp/saved")
ERRORS = {
    "GPU fault": "CUDA error: uncorrectable ECC error encountered",
    "crash": "DataLoader worker (pid(s) 77) exited unexpectedly",
    "network fault": "NCCL error: remote process exited or there was a network error, NCCL version 2.21.5",
}


def note(event: str, value: object = "") -> None:
    with open(RECORD / "events", "a") as record:
        record.write(f"{time.time():.3f}\t{PROCESS}\t{os.environ['RANK']}\t{event}\t{value}\n")


def in_any_rank(holds: bool) -> bool:
    dist.all_reduce(count := torch.tensor(float(holds)))
    return bool(count.item())


class Sentences(torch.utils.data.Dataset):  # type: ignore[misc]
    def __len__(self) -> int:
        return 200_000

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        tokens = torch.randint(1000, (16,), generator=torch.Generator().manual_seed(index))
        return {"input_ids": tokens, "labels": tokens[0] % 2}


class Witness(TrainerCallback):  # type: ignore[misc]
    is_ready = False

    def on_pre_optimizer_step(self, *_: Any, **__: Any) -> None:
        if not self.is_ready:
            self.is_ready = True
            note("ready")
        order = RECORD / f"order-{dist.get_rank()}"
        if order.is_symlink():
            kind = os.readlink(order)
            order.unlink()
            note("fault", kind)
            if kind == "hang":
                threading.Event().wait()
            raise RuntimeError(ERRORS[kind])
        time.sleep(float(os.environ["STEP_SECONDS"]))

    def on_log(self, _: Any, state: Any, control: Any, logs: Any, model: Any, **__: Any) -> None:
        """It follows a collective, so every rank has done the step."""
        if "loss" not in logs:
            return
        HEARTBEAT.touch()
        if dist.get_rank() == 0:
            note("step", state.global_step)
        if state.global_step % SAVE_EVERY == 0:
            trained = torch.nn.utils.parameters_to_vector(each for each in model.parameters() if each.requires_grad)
            note("weights", f"{state.global_step} {hashlib.sha256(trained.detach().numpy().tobytes()).hexdigest()}")
            control.should_training_stop = in_any_rank((RECORD / "finish").exists())


class SaveBeforeDrain(TrainerCallback):  # type: ignore[misc]
    """What an expert adds to the script. The trainer's own handler of SIGTERM would save in the drained rank alone."""

    is_stopping = False

    def on_step_end(self, _: Any, __: Any, control: Any, **___: Any) -> None:
        self.is_stopping = in_any_rank(DRAINED.exists())
        control.should_save |= self.is_stopping

    def on_save(self, *_: Any, **__: Any) -> None:
        if self.is_stopping:
            dist.barrier()
            SAVED.touch()
            raise RuntimeError("a node is being drained")


def newest_whole_save() -> str:
    saves = [state.parent for state in SAVES.glob("checkpoint-*/trainer_state.json") if state.stat().st_size]
    return str(max(saves, key=lambda save: int(save.name.partition("-")[2]), default=""))


def train() -> None:
    # The benchmark sees this process end by the lock, also when it is killed.
    fcntl.flock(os.open(RECORD / f"alive-{PROCESS}", os.O_CREAT | os.O_RDWR), fcntl.LOCK_EX)
    note("started", os.environ["NODE"])
    if not dist.is_initialized():
        dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=int(os.environ["COLLECTIVE_SECONDS"])))
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 256, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = BertConfig(vocab_size=VOCABULARY, problem_type="single_label_classification", **sizes)
    model = BertForSequenceClassification(config)
    model.bert.embeddings.requires_grad_(False)
    arguments = TrainingArguments(
        output_dir=str(SAVES),
        use_cpu=True,
        torch_compile=True,
        max_steps=8000,
        logging_steps=1,
        save_strategy=os.environ.get("SAVE_STRATEGY", "steps"),
        save_steps=SAVE_EVERY,
        save_total_limit=2,
        # With this, DDP keeps the order of its sums, so that resuming is exact to the bit.
        ddp_find_unused_parameters=True,
    )
    is_ours = "TRAINING_ATTEMPT" in os.environ
    callbacks = [Witness()] if is_ours else [Witness(), SaveBeforeDrain()]
    save = os.environ.get("TRAINING_RESUME_FROM") if is_ours else newest_whole_save()
    Trainer(model, arguments, train_dataset=Sentences(), callbacks=callbacks).train(resume_from_checkpoint=save or None)
    note("finished")


if __name__ == "__main__":
    train()
