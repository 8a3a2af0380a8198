"""Lightning, with its own launcher, bar, logger and checkpoints."""

import os

import lightning
import torch
from evidence import SAVE_EVERY, STEPS, show


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(512, 512)

    def training_step(self, batch):
        loss = (self.layer(batch) - 5).square().mean()
        self.log("train_loss", loss)
        return loss

    def on_train_batch_end(self, *_):
        show(self.global_step, self)

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


lightning.seed_everything(0)
data = torch.utils.data.DataLoader(torch.ones(2 * SAVE_EVERY, 512))
folder = os.environ["TRAINING_CHECKPOINT_DIR"]
trainer = lightning.Trainer(max_epochs=STEPS // SAVE_EVERY, num_nodes=2, devices=1, default_root_dir=folder)
trainer.fit(Model(), data, ckpt_path=os.environ["TRAINING_RESUME_FROM"] or None)
