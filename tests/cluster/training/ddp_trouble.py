"""DDP in which one rank gets into trouble, or into a long but healthy pause: ddp_trouble.py TROUBLE RANK.

It happens at step 30 of the first attempt, or of every attempt with --always. With --timeout the group waits only
25 s for a rank, and with --fork-server that is where DataLoader workers come from.
"""

import os
import queue
import signal
import socket
import sys
import threading
import time
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist

trouble, odd_rank = sys.argv[1], int(sys.argv[2])
AT_STEP, PAUSE_SECONDS = 30, 140
armed = os.environ["TRAINING_ATTEMPT"] == "1" or "--always" in sys.argv
folder = Path(os.environ["TRAINING_CHECKPOINT_DIR"])


def lock():
    held = threading.Lock()
    held.acquire()
    held.acquire()  # lock


def read():
    reader, _ = os.pipe()
    os.read(reader, 1)  # read


def collective():
    dist.barrier(other_group)  # collective


def dead_uploader():
    uploads = queue.Queue(maxsize=2)
    threading.Thread(target=lambda: uploads.get() / 0).start()
    while True:
        uploads.put(1)  # dead_uploader


def leave():
    sys.exit(0)


def frozen():
    os.kill(os.getpid(), signal.SIGSTOP)


def evaluation():
    end = time.monotonic() + PAUSE_SECONDS
    while time.monotonic() < end:
        (torch.ones(200, 200) @ torch.ones(200, 200)).sum().item()


def compile_():
    end, size = time.monotonic() + PAUSE_SECONDS, 1
    while time.monotonic() < end:
        torch._dynamo.reset()
        torch.compile(torch.nn.TransformerEncoderLayer(8, 2, 8), backend="aot_eager")(torch.ones(size := size + 1, 8))


def upload():
    def receive_slowly(server):
        peer, _ = server.accept()
        while peer.recv(2000):
            time.sleep(0.2)

    server = socket.create_server(("127.0.0.1", 0))
    server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    threading.Thread(target=receive_slowly, args=[server], daemon=True).start()
    with socket.create_connection(server.getsockname()) as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        client.sendall(bytes(PAUSE_SECONDS * 10_000))


def nap():
    time.sleep(PAUSE_SECONDS)


class Data(torch.utils.data.Dataset):
    def __getitem__(self, step):
        if armed and (trouble, int(os.environ["RANK"]), step) == ("data_worker", odd_rank, AT_STEP):
            threading.Event().wait()  # data_worker
        return torch.ones(4)


if __name__ == "__main__":
    dist.init_process_group("gloo", timeout=timedelta(seconds=25 if "--timeout" in sys.argv else 1800))
    rank, other_group = dist.get_rank(), dist.new_group()
    if "--fork-server" in sys.argv:
        torch.multiprocessing.set_start_method("forkserver")
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))
    given = os.environ["TRAINING_RESUME_FROM"]
    steps = range(torch.load(given)["step"] + 1 if given else 1, 100000)
    loader = torch.utils.data.DataLoader(Data(), sampler=steps, num_workers=int(trouble == "data_worker"))
    for step, batch in zip(steps, loader, strict=True):
        time.sleep(0.2 if (trouble, rank) == ("slow", odd_rank) else 0.1)
        if armed and step == AT_STEP:
            if odd_rank in (rank, -1) and trouble in globals():
                globals()[trouble]()
            if trouble == "evaluation":
                dist.barrier()
        model(batch).sum().backward()
        print(f"step {step} loss 0.5")
        if step % 20 == 0 and rank == 0:
            torch.save({"step": step}, folder / f"step-{step}.pt")
