"""A DataLoader whose one batch takes 24 MiB of /dev/shm."""

import torch

data = torch.utils.data.TensorDataset(torch.ones(6, 1024, 1024))
for (batch,) in torch.utils.data.DataLoader(data, batch_size=6, num_workers=1):
    print("sum", int(batch.sum()))
