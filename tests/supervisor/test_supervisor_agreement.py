"""How the hook's ranks agree on the step at which they save, whatever their speeds and whenever each is told."""

import random
import runpy
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from harness import scripts

STEPS = 40


class Store:
    """As torch.distributed's, with a pause of some length before each call."""

    def __init__(self, dice):
        self.values, self.lock, self.dice = {}, threading.Lock(), dice

    def add(self, key, amount):
        time.sleep(self.dice.random() / 5000)
        with self.lock:
            self.values[key] = self.values.get(key, 0) + amount
            return self.values[key]

    def compare_set(self, key, expected, wanted):
        time.sleep(self.dice.random() / 5000)
        with self.lock:
            if self.values.get(key, "") == expected:
                self.values[key] = wanted
            return self.values[key].encode()


def steps_saved(monkeypatch, seed, told_at, run_ahead):
    """No rank gets more than `run_ahead` steps ahead of another, as where the CPU runs ahead of the GPU."""
    dice, reached = random.Random(seed), [0] * len(told_at)
    store = Store(dice)
    group = SimpleNamespace(
        is_initialized=lambda: True, _get_default_store=lambda: store, get_world_size=lambda: len(told_at)
    )
    monkeypatch.setitem(sys.modules, "torch.distributed.distributed_c10d", group)
    agreement = runpy.run_path(scripts.ROOT / "src/supervisor/stacks/trainers.py")["Agreement"]
    agreement.chosen.__globals__["LONGEST_WAIT_FOR_PEERS"] = dice.choice([0, 0.02])

    def train(rank):
        own, saved = agreement("save"), []
        for step in range(1, STEPS):
            reached[rank] = step
            while step > min(reached) + run_ahead:
                time.sleep(0.0001)
            own.is_wanted |= step == told_at[rank]
            saved += [step] * own.is_at(step)
        return saved

    with ThreadPoolExecutor(len(told_at)) as threads:
        return list(threads.map(train, range(len(told_at))))


def test_all_ranks_save_once_and_at_one_step(monkeypatch):
    for seed in range(150):
        dice = random.Random(seed)
        told_at, run_ahead = [dice.randint(1, 10) for _ in range(dice.randint(1, 5))], dice.choice([0, 1, 6])

        (saved,) = {tuple(steps) for steps in steps_saved(monkeypatch, seed, told_at, run_ahead)}

        assert len(saved) == 1 and max(told_at) <= saved[0] <= max(told_at) + run_ahead + 2, seed


@pytest.mark.parametrize("told_at", [[3, None], [None, 3, 3]])
def test_no_rank_saves_while_one_has_not_been_told(monkeypatch, told_at):
    assert steps_saved(monkeypatch, 0, told_at, run_ahead=1) == [[]] * len(told_at)
