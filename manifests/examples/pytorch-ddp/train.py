"""Trains a small classifier with DistributedDataParallel, under plain python or torchrun.

A batch depends only on its step and rank, so a resumed run ends with the weights of an undisturbed one.
"""

import argparse
import json
import os
import sys
import time
import urllib.request
from pathlib import Path

import torch
import torch.distributed as dist

FEATURES, CLASSES, BATCH_SIZE = 16, 4, 64
REPORT_EVERY_SECONDS = 1


def report(**body: object) -> None:
    """Tells the operator. Training goes on whether or not it listens."""
    try:
        token = Path(os.environ["TRAINING_REPORT_TOKEN_FILE"]).read_text()  # Read each time: it rotates.
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        request = urllib.request.Request(os.environ["TRAINING_REPORT_URL"], json.dumps(body).encode(), headers)
        urllib.request.urlopen(request, timeout=10).close()
    except OSError as error:
        print(f"report not delivered: {error}", file=sys.stderr)


def save(state: object, name: str) -> str:
    """Renames into place, so that a crash never leaves half a file under the name."""
    path = os.path.join(os.environ["TRAINING_CHECKPOINT_DIR"], name)
    torch.save(state, f"{path}.partial")
    os.replace(f"{path}.partial", path)
    return path


def batch(step: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Random points, labelled by a fixed linear rule that the model has to find."""
    rule = torch.randn(FEATURES, CLASSES, generator=torch.Generator().manual_seed(0))
    seed = step * dist.get_world_size() + dist.get_rank()
    points = torch.randn(BATCH_SIZE, FEATURES, generator=torch.Generator().manual_seed(seed))
    return points, (points @ rule).argmax(dim=1)


def join_group() -> torch.device:
    if not torch.cuda.is_available():
        dist.init_process_group("gloo")
        return torch.device("cpu")
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))  # Only torchrun sets it.
    torch.cuda.set_device(device)
    dist.init_process_group("nccl")
    return device


def train(steps: int, save_every: int, pause: float) -> None:
    device = join_group()
    is_chief = dist.get_rank() == 0
    print(f"rank {dist.get_rank()} of {dist.get_world_size()}")

    torch.manual_seed(0)
    layers = [torch.nn.Linear(FEATURES, 32), torch.nn.ReLU(), torch.nn.Linear(32, CLASSES)]
    model = torch.nn.Sequential(*layers).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    steps_done = 0
    if resume_from := os.environ["TRAINING_RESUME_FROM"]:
        state = torch.load(resume_from, map_location=device, weights_only=True)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        steps_done = state["step"]
        print(f"resumed from {resume_from} at step {steps_done}")

    # By default DDP reorders its gradient buckets after a process's first step, which changes how sums round.
    # find_unused_parameters keeps the order fixed, so that resuming is exact to the bit.
    replicated = torch.nn.parallel.DistributedDataParallel(model, find_unused_parameters=True)
    reported_at = 0.0
    for step in range(steps_done + 1, steps + 1):
        points, labels = batch(step)
        loss = torch.nn.functional.cross_entropy(replicated(points.to(device)), labels.to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        time.sleep(pause)

        saving = step % save_every == 0 or step == steps
        if is_chief and (saving or time.monotonic() - reported_at >= REPORT_EVERY_SECONDS):
            news: dict[str, object] = {"step": step, "totalSteps": steps, "metrics": {"loss": loss.item()}}
            if saving:
                state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}
                news["checkpoint"] = {"path": save(state, f"step-{step}.pt"), "step": step}
            report(**news)
            reported_at = time.monotonic()
            print(f"step {step}/{steps} loss {loss.item():.4f}")

    if is_chief:
        print(f"saved {save(model.state_dict(), 'model.pt')}")
    dist.barrier()
    dist.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--save-every", type=int, default=50)
    parser.add_argument("--pause", type=float, default=0.1, help="seconds added to each step, to leave time to watch")
    train(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
