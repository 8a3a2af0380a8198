"""How results are shown."""

import statistics
import sys


class Table:
    """Prints figures as they come."""

    def __init__(self) -> None:
        self.missed = False

    def heading(self, text: str) -> None:
        print(f"\n{text}", flush=True)

    def show(self, what: str, value: float, unit: str, remark: str = "") -> None:
        print(f"  {what:<44} {value:>9.2f} {unit:<5} {remark}".rstrip(), flush=True)

    def at_most(self, what: str, value: float, unit: str, target: float) -> None:
        self._judge(what, value, unit, f"at most {target}", value <= target)

    def at_least(self, what: str, value: float, unit: str, target: float) -> None:
        self._judge(what, value, unit, f"at least {target}", value >= target)

    def _judge(self, what: str, value: float, unit: str, target: str, met: bool) -> None:
        self.missed |= not met
        self.show(what, value, unit, f"{target:<13} {'met' if met else 'MISSED'}")

    def median(self, what: str, values: list[float], unit: str) -> float:
        middle = statistics.median(values)
        self.show(what, middle, unit, f"from {min(values):.2f} to {max(values):.2f}")
        return middle


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"bench: {problem}")
