"""Does what SIGTERM would do to a Lightning group, but at the end of the same step in every rank.

Lightning's handler runs a collective of its own. Unless the signal finds all ranks between the same two collectives,
which no timing from outside can ensure, the group deadlocks and saves nothing.
"""

import signal
import sys
import time
from typing import Any

KEY = "trainingjob/last-step"
# By then every rank has been told, and so looks for the step that is chosen.
TIME_TO_TELL_ALL = 0.5


def stop_at_an_agreed_step() -> None:
    handler: Any = signal.getsignal(signal.SIGTERM)
    notifier, *other_handlers = handler.signal_handlers
    connector = notifier.__self__
    lightning = sys.modules[type(handler).__module__.partition(".trainer.")[0]]
    store = sys.modules["torch.distributed.distributed_c10d"]._get_default_store()
    may_choose_at = time.monotonic() + TIME_TO_TELL_ALL

    class StopAtAgreedStep(lightning.Callback):  # type: ignore[name-defined, misc]
        def on_train_batch_end(self, trainer: Any, *_: Any, **__: Any) -> None:
            # The first choice stands. No rank can finish the next step before the one that chose has joined it.
            choice = trainer.global_step + 1 if time.monotonic() >= may_choose_at else 0
            store.add(KEY, 0)
            last_step = int(store.compare_set(KEY, "0", str(choice)))
            if 0 < last_step <= trainer.global_step and not connector.received_sigterm:
                connector.received_sigterm = True
                for other in other_handlers:
                    other(signal.SIGTERM, sys._getframe())

    connector.trainer.callbacks.append(StopAtAgreedStep())
