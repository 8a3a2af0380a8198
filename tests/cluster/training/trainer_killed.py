"""A Trainer that saves every 30 steps. Its first run is killed at step 85, and its second while saving step 120."""

import os
import signal
import time

from tiny_trainer import tiny_trainer
from transformers import Trainer

STARTS = "/checkpoints/starts.txt"


class DoomedTrainer(Trainer):
    run = None

    def training_step(self, *arguments, **options):
        if self.run is None:
            with open(STARTS, "a+") as starts:
                print(self.state.global_step, file=starts)
                starts.seek(0)
                self.run = len(starts.readlines())
        if (self.run, self.state.global_step) == (1, 85):
            os.kill(os.getpid(), signal.SIGKILL)
        return super().training_step(*arguments, **options)

    def save_model(self, *arguments, **options):
        super().save_model(*arguments, **options)
        if (self.run, self.state.global_step) == (2, 120):
            time.sleep(4)  # Long enough for half a save to look as if it had stopped changing.
            os.kill(os.getpid(), signal.SIGKILL)


trainer = tiny_trainer(DoomedTrainer, max_steps=125, save_steps=30)
trainer.train(resume_from_checkpoint=os.environ["TRAINING_RESUME_FROM"] or None)
