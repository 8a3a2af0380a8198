"""Which waits the hook proves that no thread can end, and what counts as a sign of life."""

import pytest
from test_supervisor_stacks import expect_blocked, stacks_of

from harness import scripts, wait_until

PRELUDE = """
import concurrent.futures, logging, multiprocessing, os, queue, signal, socket, subprocess, sys, threading, time
def beside(work):
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
def log_for_ever():
    while True:
        logging.warning("still here")
        time.sleep(1)
lock, other, items, event = threading.Lock(), threading.Lock(), queue.Queue(), threading.Event()
beside(log_for_ever)
"""
DEAD_ENDS = {
    "a lock that it holds": "lock.acquire()\nwith lock:\n  pass",
    "the same on one line": "lock.acquire()\nwith lock: pass",
    "a queue whose producer died": "beside(lambda: items.put(1 / 0))\nitems.get()",
    "two locks in two orders": """
def reverse():
  with other:
    event.set()
    lock.acquire()
with lock:
  beside(reverse)
  event.wait()
  other.acquire()""",
    "a future of a stuck worker": "concurrent.futures.ThreadPoolExecutor().submit(event.wait).result()",
    "a thread that keeps it from ending": "threading.Thread(target=event.wait).start()",
}
HEALTHY_WAITS = {
    "a slow producer": "beside(lambda: (time.sleep(999), items.put(1)))\nitems.get()",
    "a producer that calls on": "def put(): items.put(1)\nbeside(lambda: (time.sleep(999), put()))\nitems.get()",
    "a slow future": "concurrent.futures.ThreadPoolExecutor().submit(time.sleep, 999).result()",
    "a slow thread": "beside(lambda: time.sleep(999)).join()",
    "a timer": "threading.Timer(999, event.set).start()\nevent.wait()",
    "a signal": "signal.signal(signal.SIGUSR1, lambda *_: event.set())\nevent.wait()",
    "a poll": "event.wait(999)",
    "a sleep under a lock": "with lock: time.sleep(999)",
    "a socket": "ours, theirs = socket.socketpair()\nours.recv(1)",
    "a file lock": "import fcntl\nboth = [open('l', 'w') for _ in 'ab']\nfor f in both: fcntl.flock(f, fcntl.LOCK_EX)",
    "a child": "subprocess.run(['sleep', '999'])",
    "another process's queue": "shared = multiprocessing.Queue()\nshared.get()",
}


@pytest.mark.parametrize("wait", [*DEAD_ENDS, *HEALTHY_WAITS])
def test_a_wait_is_a_dead_end_only_if_no_thread_can_end_it(python, controller, wait):
    python(PRELUDE + (DEAD_ENDS | HEALTHY_WAITS)[wait])
    wait_until(lambda: len(controller.reports) > 2, "it to stand for a while")

    dead_end = stacks_of(controller)[0].get("deadEnd", "")

    assert bool(dead_end) == (wait in DEAD_ENDS)
    assert ("has died of ZeroDivisionError" in dead_end) == ("died" in wait)


@pytest.mark.heavy
def test_a_dead_end_is_proven_among_the_objects_and_the_bars_of_transformers(python, controller):
    source = """
        import threading, torch
        from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments
        model = GPT2LMHeadModel(GPT2Config(vocab_size=8, n_embd=8, n_layer=1, n_head=1))
        model.register_forward_hook(lambda *_: print("hanging", flush=True) or threading.Event().wait())
        data = [{"input_ids": torch.arange(8), "labels": torch.arange(8)}]
        Trainer(model, TrainingArguments("saves"), train_dataset=data).train()
    """
    python(source, shell=f'exec {scripts.CACHE}/pytorch/bin/python "$2"').await_output("hanging")
    wait_until(lambda: stacks_of(controller)[0].get("deadEnd"), "the proof", poll=2)


@pytest.mark.parametrize(
    ("wait", "is_silent"),
    [("os.read(os.pipe()[0], 1)", True), ("while not event.wait(1): print('waiting for data')", False)],
    ids=["another thread logs", "its main thread does"],
)
def test_only_the_main_threads_output_is_a_sign_of_life(python, controller, wait, is_silent):
    python(PRELUDE + wait)

    wait_until(lambda: len(controller.reports) > 5, "some heartbeats")

    assert (controller.reports[-1]["supervisor"]["silentMs"] > 4000) == is_silent


# NCCL's monitor sends about 240 B/s for each rank. That many are imitated for 8 ranks, beside a tracker's heartbeat.
TRAFFIC = """
def chatter(rate):
    server = socket.create_server(("127.0.0.1", 0))
    ours, (theirs, _) = socket.create_connection(server.getsockname()), server.accept()
    while time.sleep(1) or ours.send(bytes(rate)):
        theirs.recv(rate)
for rate in [120] * 16 + [{tracker}]:
    beside(lambda rate=rate: chatter(rate))
os.read(os.pipe()[0], 1)
"""


@pytest.mark.parametrize(("tracker", "is_blocked"), [(500, True), (5000, False)], ids=["a heartbeat", "a transfer"])
def test_keep_alives_do_not_add_up_to_a_transfer(python, controller, tracker, is_blocked):
    python(PRELUDE + TRAFFIC.format(tracker=tracker))

    expect_blocked(controller, is_blocked)
