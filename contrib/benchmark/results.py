"""The times that the stacks took, and how they compare."""

import statistics
from collections import defaultdict
from dataclasses import dataclass

YUBA = "yuba"
BEST = "best"
# A cache line takes longer than this between CPUs that share no cache.
FAR_NANOSECONDS = 150


def distance(nanoseconds: float) -> str:
    return "-" if nanoseconds == 0 else "far" if nanoseconds > FAR_NANOSECONDS else "near"


@dataclass
class Row:
    case: str
    distance: str
    medians: dict[str, float]

    def ratio(self, stack: str) -> float | None:
        """A stack's time over Yuba's; for BEST, that of the fastest other one."""
        times = [time for name, time in self.medians.items() if name != YUBA and stack in (name, BEST)]
        return min(times) / self.medians[YUBA] if times else None


class Results:
    def __init__(self, cases: list[str], stacks: list[str]) -> None:
        self.cases = cases
        self.stacks = stacks
        self.failed: set[tuple[str, str]] = set()
        self.times: dict[tuple[str, str, str], list[float]] = defaultdict(list)

    def add(self, case: str, stack: str, microseconds: float, before: float, after: float) -> None:
        """Keeps a time unless the CPUs moved while it was taken."""
        if distance(before) == distance(after):
            self.times[case, distance(before), stack].append(microseconds)

    def rows(self, case: str) -> list[Row]:
        """One for each distance at which every stack that can run the case has been timed."""
        able = [stack for stack in self.stacks if (case, stack) not in self.failed]
        return [
            Row(case, apart, {stack: statistics.median(self.times[case, apart, stack]) for stack in able})
            for apart in ("near", "far", "-")
            if all(self.times[case, apart, stack] for stack in able)
        ]

    def ratios(self, stack: str) -> dict[str, float]:
        """One a case, so that a case with two rows weighs no more than another."""
        found = {case: [ratio for row in self.rows(case) if (ratio := row.ratio(stack))] for case in self.cases}
        return {case: statistics.geometric_mean(ratios) for case, ratios in found.items() if ratios}

    def mean(self, stack: str) -> float | None:
        ratios = self.ratios(stack).values()
        return statistics.geometric_mean(ratios) if ratios else None

    def table(self) -> str:
        def figure(value: float | None) -> str:
            return "-" if value is None else f"{value:.0f}" if value >= 100 else f"{value:#.3g}"

        lines = [["case", "cpus", *self.stacks, "ratio"]]
        for case in self.cases:
            for row in self.rows(case):
                times = [figure(row.medians.get(stack)) for stack in self.stacks]
                lines.append([case, row.distance, *times, figure(row.ratio(BEST))])
        lines.append(["geometric mean", "", *(figure(self.mean(stack)) for stack in [*self.stacks, BEST])])
        widths = [max(map(len, column)) for column in zip(*lines)]
        return "\n".join(
            "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in lines
        )
