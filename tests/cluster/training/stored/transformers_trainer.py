"""The Hugging Face Trainer. It saves in the folder that its argument names, or else in the checkpoint folder."""

import os
import sys

import torch
from evidence import SAVE_EVERY, STEPS, show
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainerCallback, TrainingArguments, set_seed


class Evidence(TrainerCallback):
    def on_step_end(self, args, state, control, model, **_):
        show(state.global_step, model)


# Only for want of GPUs: a group on CPUs loads its optimizer to "cpu:0", which PyTorch does not know.
torch.serialization.register_package(11, lambda _: None, lambda storage, place: storage if place == "cpu:0" else None)
set_seed(0)
# Its dropout makes each step depend on the state of each rank's generator, which that rank alone saves.
model = GPT2LMHeadModel(GPT2Config(vocab_size=64, n_embd=128, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0))
data = [dict.fromkeys(["input_ids", "labels"], (first + torch.arange(8)) % 64) for first in range(1600)]
folder = sys.argv[1] if sys.argv[1:] else os.environ["TRAINING_CHECKPOINT_DIR"]
arguments = TrainingArguments(
    folder, max_steps=STEPS, save_steps=SAVE_EVERY, save_total_limit=2, logging_steps=5, use_cpu=True
)
trainer = Trainer(model, arguments, train_dataset=data, callbacks=[Evidence])
trainer.train(resume_from_checkpoint=os.environ["TRAINING_RESUME_FROM"] or None)
trainer.save_model(f"{folder}/final")
