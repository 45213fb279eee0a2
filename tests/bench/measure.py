"""What the benchmarks share: measuring running processes, and reporting against targets."""

import contextlib
import dataclasses
import math
import signal
import statistics
import time
from pathlib import Path

from harness import Board

MS = 1_000_000
TURN_S = 0.256  # whole frames of the workload, and whole batches of the exporter
TURNS_PER_SECOND = 10  # of the rounds asked for: single turns differ by a factor of three


def family(*pids):
    """The processes and all their descendants."""
    found = []
    for pid in pids:
        children = " ".join(path.read_text()
                            for path in Path(f"/proc/{pid}/task").glob("*/children"))
        found += [pid, *family(*map(int, children.split()))]
    return found


def _schedstat(pids, column):
    return sum(int(path.read_text().split()[column])
               for pid in family(*pids) for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def cpu_ns(*pids):
    """The run time of every living thread of these processes and their descendants."""
    return _schedstat(pids, 0)


def wake_ups(*pids):
    return _schedstat(pids, 2)


def pss_bytes(*pids):
    return sum(1024 * int(line.split()[1]) for pid in family(*pids)
               for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
               if line.startswith("Pss:"))


@dataclasses.dataclass
class Window:
    """What some processes used while a board delivered some samples."""

    seconds: float
    samples: int
    cpu_ns: int
    pss_bytes: int

    @property
    def rate_hz(self):
        return self.samples / self.seconds

    @property
    def cpu_us_per_sample(self):
        return self.cpu_ns / self.samples / 1000


def measure_window(board, processes, seconds):
    pids = [process.pid for process in processes]
    before, cpu = board.truth(), cpu_ns(*pids)
    time.sleep(seconds)
    after, cpu = board.truth(), cpu_ns(*pids) - cpu
    return Window((after.monotonic_ns - before.monotonic_ns) / 1e9, after.samples - before.samples,
                  cpu, pss_bytes(*pids))


class Bench:
    """Handed to each topic's run()."""

    def __init__(self, seconds, rounds, pps_producer):
        self.seconds, self.rounds, self.pps_producer = seconds, rounds, pps_producer
        self.missed = []

    def report(self, name, value, unit="", at_most=None, at_least=None):
        """Prints a figure, and whether it meets its target if it has one."""
        verdict = ""
        if at_most is not None or at_least is not None:
            met = value <= at_most if at_least is None else value >= at_least
            target = f"at most {at_most}" if at_least is None else f"at least {at_least}"
            verdict = f"{'met' if met else 'MISSED'}: {target}"
            self.missed += [] if met else [name]
        print(f"  {name:<66} {value:>10.4g} {unit:<9} {verdict}".rstrip(), flush=True)

    def skip(self, name, reason):
        print(f"  {name:<66} skipped: {reason}", flush=True)

    def watch(self, board, *processes):
        """Measures running processes in their steady state, for one round."""
        board.wait_samples()
        time.sleep(0.5)
        return measure_window(board, processes, self.seconds)

    def share_the_machine(self, **running):
        """Each of (board, sampling process, others...) runs in turn, while the rest are stopped.

        What a wake-up costs drifts within seconds, so these turns are short and many.
        """
        def turn(board, sampling, *others):
            sampling.send_signal(signal.SIGCONT)
            time.sleep(TURN_S / 8)
            window = measure_window(board, (sampling, *others), TURN_S)
            sampling.send_signal(signal.SIGSTOP)
            return window

        for board, sampling, *_ in running.values():
            board.wait_samples()
            sampling.send_signal(signal.SIGSTOP)
        turns = [{name: turn(*each) for name, each in running.items()}
                 for _ in range(math.ceil(TURNS_PER_SECOND * self.rounds * self.seconds))]
        return {name: [windows[name] for windows in turns] for name in running}

    @contextlib.contextmanager
    def bare_loop(self, spec, period_ns=MS, *arguments):
        """A board of this spec, and the bare sleep-and-ioctl loop running on it."""
        with Board(f"{spec},unstable_ioctls=on") as board:
            yield board, board.start("bare_loop", period_ns, *arguments)

    def watch_bare_loop(self, spec, period_ns=MS):
        with self.bare_loop(spec, period_ns) as running:
            return self.watch(*running)

    def take_turns(self, **contenders):
        """Calls each in turn, for each round, so that a drift of the machine hits all alike."""
        rounds = [{name: call() for name, call in contenders.items()} for _ in range(self.rounds)]
        return {name: [results[name] for results in rounds] for name in contenders}


def median(results, member):
    return statistics.median(getattr(result, member) for result in results)
