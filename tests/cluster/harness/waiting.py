"""Waiting on conditions."""

import time

# Generous, because many tests share two cores. A test of promptness passes its own.
TIMEOUT = 90
POLL_SECONDS = 0.2


def wait_until(probe, what="the condition", timeout=TIMEOUT, poll=POLL_SECONDS):
    """Returns the first true value of probe()."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s in vain for {what}")
        time.sleep(poll)
    return value


def holds_for(seconds, probe, what="the condition"):
    """Fails as soon as probe() is false. For showing that something does not happen."""
    __tracebackhide__ = True
    started = time.monotonic()
    while (elapsed := time.monotonic() - started) < seconds:
        if not probe():
            raise AssertionError(f"{what} stopped holding after {elapsed:.1f} s")
        time.sleep(POLL_SECONDS)
