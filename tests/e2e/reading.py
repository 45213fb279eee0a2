"""Reads a board's counters through libgpuring, by way of examples/batches.c."""

import collections
import subprocess

from harness import BUILD

MS = 1_000_000
Interval = collections.namedtuple("Interval", "ts_ns dur_ns unmeasured_ns cause values")


class Reader:
    """Returns once it has its baseline."""

    def __init__(self, board, period_ns, *fields):
        self.fields = fields
        self.process = board.start(BUILD / "examples/batches", period_ns, *fields,
                                   stdin=subprocess.PIPE)
        self.process.wait_for(self.process.output_path.read_text, "the baseline")

    def intervals(self):
        rows = [line.split() for line in self.process.output_path.read_text().split("\n")[1:-1]]
        return [Interval(*map(int, row[:3]), row[3], dict(zip(self.fields, map(float, row[4:]))))
                for row in rows]

    def wait_until(self, condition, what):
        self.process.wait_for(lambda: condition(self.intervals()), what)

    def wait_gap(self, cause):
        self.wait_until(lambda intervals: any(each.cause == cause for each in intervals), cause)

    def wait_measured(self, count=2):
        """Waits for that many more intervals in a row that are wholly measured."""
        known = len(self.intervals())
        self.wait_until(lambda intervals: len(intervals) >= known + count and not any(
            each.unmeasured_ns for each in intervals[-count:]), "measured intervals")

    def finish(self):
        """Ends the run, and returns its intervals once they are seen to have no hole or overlap."""
        self.process.stdin.close()
        assert self.process.wait() == 0, self.process.log
        intervals = self.intervals()
        for earlier, later in zip(intervals, intervals[1:]):
            assert later.ts_ns - later.dur_ns == earlier.ts_ns
        return intervals


def measured(intervals):
    return [each for each in intervals if each.unmeasured_ns < each.dur_ns]


def total(intervals, field):
    return sum(int(each.values[field]) for each in measured(intervals))


def integral(intervals, field):
    """A rate or a share times the measured seconds, summed."""
    return sum(each.values[field] * (each.dur_ns - each.unmeasured_ns) / 1e9
               for each in measured(intervals))


def causes(intervals):
    return {each.cause for each in intervals if each.unmeasured_ns}
