"""A Trainer that keeps two saves, and whose weights turn to NaN at step 121: trainer_diverges.py once|always STEPS."""

import os
import sys

import torch
from tiny_trainer import tiny_trainer
from transformers import TrainerCallback


class Poison(TrainerCallback):
    def on_step_begin(self, arguments, state, control, model, **_):
        if state.global_step == 120 and (sys.argv[1] == "always" or os.environ["TRAINING_ATTEMPT"] == "1"):
            with torch.no_grad():
                next(model.parameters()).fill_(float("nan"))


trainer = tiny_trainer(max_steps=int(sys.argv[2]), save_steps=10, save_total_limit=2)
trainer.add_callback(Poison())
trainer.train(resume_from_checkpoint=os.environ["TRAINING_RESUME_FROM"] or None)
print("finite:", all(weights.isfinite().all() for weights in trainer.model.parameters()))
