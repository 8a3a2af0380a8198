"""Lightning's own launcher, with a data set that picks its shards by RANK and WORLD_SIZE, as WebDataset does."""

import os

import lightning
import torch

# A common recipe, which every process that Lightning starts runs again.
os.environ["NODE_RANK"] = os.environ["RANK"]


class Shards(torch.utils.data.IterableDataset):
    def __iter__(self):
        for shard in range(int(os.environ["RANK"]), 8, int(os.environ["WORLD_SIZE"])):
            open(f"{os.environ['TRAINING_CHECKPOINT_DIR']}/read-{shard}-by-{torch.distributed.get_rank()}", "w").close()
            yield torch.ones(4)


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 1)

    def training_step(self, batch):
        return self.layer(batch).sum()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


trainer = lightning.Trainer(max_epochs=1, num_nodes=2, devices=2, barebones=True)
trainer.fit(Model(), torch.utils.data.DataLoader(Shards()))
