"""The part of the supervisor's hook that has Transformers and Lightning save, at the end of one step in every rank.

A save is a collective, so a rank that began one alone would hang its group. No timing from outside can prevent that,
and the handlers of SIGTERM that both libraries have do not.
"""

import os
import signal
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# python_agent.cpp knows these too.
CAN_SAVE, TAKES_STOP = 1, 2
# For the other ranks to end the same step. Without it, the save comes a step later.
LONGEST_WAIT_FOR_PEERS = 0.5


def group() -> "Any":
    c10d = sys.modules.get("torch.distributed.distributed_c10d")
    return c10d if c10d and c10d.is_initialized() else None


def can_agree(ranks: int) -> bool:
    """Ranks under XLA have no group of PyTorch's."""
    return ranks == 1 or group() is not None


# Both libraries' own SIGTERM handlers can begin a save, which is a collective, at different steps, and hang.
class Agreement:
    """On one step for all ranks. None is chosen before every rank has been told, so a rank that is not can do no harm.

    The group's store holds "open N" while N is the highest step that a rank has gone on from, and then "at N".
    """

    def __init__(self, name: str) -> None:
        self.name, self.count = name, 0
        self.is_wanted = self.has_joined = False

    def is_at(self, step: int) -> bool:
        if not self.is_wanted:
            return False
        c10d = group()
        if c10d and self.chosen(c10d._get_default_store(), c10d.get_world_size(), step) > step:
            return False
        self.is_wanted = self.has_joined = False
        self.count += 1
        return True

    def chosen(self, store: "Any", ranks: int, step: int) -> int:
        key = f"trainingjob/{os.environ.get('TORCHELASTIC_RESTART_COUNT')}/{self.name}/{self.count}"
        deadline = 0.0
        if not self.has_joined:
            self.advance(store, key, "open", step - 1)
            store.add(key + "/ranks", 1)
            self.has_joined, deadline = True, time.monotonic() + LONGEST_WAIT_FOR_PEERS
        while store.add(key + "/ranks", 0) < ranks:
            if time.monotonic() >= deadline:
                return self.advance(store, key, "open", step)
            time.sleep(0.01)
        return self.advance(store, key, "at", step)

    @staticmethod
    def advance(store: "Any", key: str, word: str, step: int) -> int:
        """Returns the step that is chosen, or a later one than this while none is."""
        seen = ""
        while not seen.startswith("at "):
            passed = int(seen.split()[1]) if seen else -1
            if word == "open" and seen and passed >= step:
                return sys.maxsize
            wanted = f"at {max(step, passed + 1)}" if word == "at" else f"open {step}"
            seen = store.compare_set(key, seen, wanted).decode()
        return int(seen.split()[1])


class Training:
    """One call of a trainer, from its first step on."""

    count = 0

    def __init__(self, owner: "Any", step: int) -> None:
        Training.count += 1
        self.owner, self.step, self.abilities = id(owner), step - 1, 0
        self.save, self.stop = Agreement(f"{Training.count}/save"), Agreement(f"{Training.count}/stop")
        self.is_stopping = False
        self.saved_at = time.monotonic()
        self.interval = float(os.environ.get("TRAININGJOB_SAVE_EVERY") or "inf")
        # These two are for Lightning.
        self.own_save, self.users_last_save = "", 0

    def saves_after(self, step: int) -> bool:
        self.step = step
        self.is_stopping = self.stop.is_at(step)
        self.save.is_wanted |= time.monotonic() - self.saved_at >= self.interval
        return (self.save.is_at(step) or self.is_stopping) and bool(self.abilities & CAN_SAVE)


present: "list[Training]" = []


def training_of(owner: "Any", step: int) -> Training:
    if not present or present[0].owner != id(owner) or step < present[0].step:
        present[:] = [Training(owner, step)]
    return present[0]


def abilities() -> int:
    return next((training.abilities for training in present), 0)


def ask(stops: bool) -> None:
    """The agent's thread calls this."""
    for training in present:
        (training.stop if stops else training.save).is_wanted = True
    if stops and not present:
        os.kill(os.getpid(), signal.SIGTERM)


def follow(owner: "Any", name: str, after: "Any") -> None:
    original = getattr(owner, name)

    def followed(self: "Any", *arguments: "Any", **keywords: "Any") -> "Any":
        result = original(self, *arguments, **keywords)
        try:
            after(self, result, *arguments)
        except (AttributeError, TypeError, NotImplementedError):
            # A version that is not as we know it is so in every rank, and then trains as it would alone.
            setattr(owner, name, original)
            present.clear()
        return result

    setattr(owner, name, followed)


def is_known(module: "Any", *majors: str) -> bool:
    return getattr(sys.modules[module.__name__.partition(".")[0]], "__version__", "").partition(".")[0] in majors


def watch_transformers(callbacks: "Any") -> None:
    def after_step(handler: "Any", control: "Any", settings: "Any", state: "Any", *_: "Any") -> None:
        if not is_known(callbacks, "4", "5") or not can_agree(settings.world_size):
            return
        training = training_of(handler, state.global_step)
        on_sigterm = signal.getsignal(signal.SIGTERM)
        saves_in_time = getattr(on_sigterm, "__module__", "") == "transformers.trainer_jit_checkpoint"
        # With "best" the trainer overrules us, and a model alone is nothing to resume from.
        saves = settings.save_strategy in ("steps", "epoch") and not getattr(settings, "save_only_model", False)
        # A handler of the script's own keeps its signal.
        takes_stop = saves_in_time or (saves and on_sigterm == signal.SIG_DFL)
        training.abilities = CAN_SAVE * (saves or saves_in_time) | TAKES_STOP * takes_stop
        control.should_save |= training.saves_after(state.global_step)

    def after_save(*_: "Any") -> None:
        for training in present:
            training.saved_at = time.monotonic()
            if training.is_stopping:
                # What follows train() in the script is for a finished model. An error would have torchrun end the rest.
                raise SystemExit(0)

    follow(callbacks.CallbackHandler, "on_step_end", after_step)
    follow(callbacks.CallbackHandler, "on_save", after_save)
    follow(callbacks.CallbackHandler, "on_train_end", lambda *_: present.clear())


def save_in_lightning(trainer: "Any", folder: str, training: Training) -> None:
    """Beside the user's saves and not among them, so that it pushes out none of their best."""
    # Lightning numbers the versions of a name from 1, so no file of the user's has this one.
    path = os.path.join(folder, f"epoch={trainer.current_epoch}-step={trainer.global_step}-v0.ckpt")
    trainer.save_checkpoint(path)
    if training.own_save not in ("", path):
        trainer.strategy.remove_checkpoint(training.own_save)
    training.own_save, training.saved_at = path, time.monotonic()


def watch_lightning(loops: "Any") -> None:
    def after_batch(loop: "Any", *_: "Any") -> None:
        trainer = loop.trainer
        if not is_known(loops, "2") or not can_agree(trainer.world_size):
            return
        training = training_of(loop, trainer.global_step)
        # Gradients that are still being added up are in no save.
        if loop._should_accumulate() or training.step == trainer.global_step:
            return
        training.step = trainer.global_step
        # A save of an epoch's last batch resumes with no validation, which breaks EarlyStopping. The next step serves,
        # unless each epoch is a single step.
        ends_epoch = loop._num_ready_batches_reached()
        if ends_epoch and loop.batch_idx >= trainer.accumulate_grad_batches:
            return
        savers = [each for each in trainer.checkpoint_callbacks if not getattr(each, "save_weights_only", True)]
        on_sigterm: Any = signal.getsignal(signal.SIGTERM)
        training.abilities = CAN_SAVE * (not ends_epoch and any(each.save_top_k or each.save_last for each in savers))
        training.abilities |= TAKES_STOP * hasattr(on_sigterm, "signal_handlers")
        users_last_save = max((each._last_global_step_saved for each in savers), default=0)
        if users_last_save != training.users_last_save:
            training.users_last_save, training.saved_at = users_last_save, time.monotonic()

        if training.saves_after(trainer.global_step):
            saves_itself = training.is_stopping and any(getattr(each, "save_on_exception", False) for each in savers)
            # Every rank must decide alike, and Lightning's own record of its saves is the same in all.
            if not saves_itself and users_last_save != trainer.global_step:
                save_in_lightning(trainer, savers[0].dirpath, training)
        if training.is_stopping:
            trainer._signal_connector.received_sigterm = True
            for handler in on_sigterm.signal_handlers[1:]:
                handler(signal.SIGTERM, sys._getframe())

    # It comes last after each batch, just before Lightning looks at its flag for SIGTERM.
    follow(loops._TrainingEpochLoop, "_save_loggers_on_train_batch_end", after_batch)
    follow(loops._TrainingEpochLoop, "teardown", lambda *_: present.clear())
