"""A PyTorch loop with a tqdm bar, which outlasts any test."""

import time

import torch
from tqdm import trange

model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.001)
for _ in (bar := trange(5000)):
    loss = (model(torch.randn(8, 4)) - 3).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    bar.set_postfix(loss=loss.item())
    time.sleep(0.1)
