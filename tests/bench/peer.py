"""gpuring beside Mesa's pps-producer and the bare loop: 145 counters at 1 ms through traced."""

import contextlib
import dataclasses
import functools
import itertools
import shutil
import statistics

from harness import Board
from measure import MS, Window, median
from perfetto_tools import Tracing, source

SOURCE = "gpu.counters.panfrost"
OURS, PEER, LOOP, FLOOR = "gpuring", "pps-producer", "bare loop", "the loop with gpuring's timers"
PPS_IDS = range(145)
SHORTEST_PERIOD_NS = MS // 10


@dataclasses.dataclass
class Result:
    window: Window
    times_ns: list
    trace_bytes: int

    pss_mb = property(lambda self: self.window.pss_bytes / 1e6)
    bytes_per_sample = property(lambda self: self.trace_bytes / len(self.times_ns))
    rate_hz = property(lambda self: 1e6 / statistics.mean(self.periods_us))
    period_us = property(lambda self: statistics.median(self.periods_us))

    @property
    def periods_us(self):
        return [(end - start) / 1000 for start, end in itertools.pairwise(self.times_ns)]

    @property
    def period_error_us(self):
        return statistics.quantiles([abs(period - 1000) for period in self.periods_us], n=100)[-1]


def start_gpuring(tracing):
    tracing.start_all()
    return tracing.sampler, tracing.exporter


def start_peer(path, tracing):
    tracing.start_traced()
    return [tracing.board.start(path)]


@contextlib.contextmanager
def recording(spec, start, period_ns=MS):
    """A trace that is being recorded, then its board and the processes that produce it."""
    with Board(f"{spec},unstable_ioctls=on") as board:
        tracing = Tracing(board)
        processes = start(tracing)
        tracing.wait_for_source(SOURCE)
        yield tracing.begin(source(SOURCE, period_ns, PPS_IDS), size_kb=262144), board, *processes


def record(bench, spec, start, period_ns=MS):
    with recording(spec, start, period_ns) as (under_way, *running):
        window = bench.watch(*running)
        trace = under_way.finish()
        return Result(window, sorted(set(trace.sample_times())), trace.path.stat().st_size)


def record_loop(bench, spec):
    with bench.bare_loop(spec, MS, "times") as (board, loop):
        window = bench.watch(board, loop)
        return Result(window, list(map(int, loop.output_path.read_text().split("\n")[:-1])), 0)


def compare_cpu(bench, board, spec, starts):
    with contextlib.ExitStack() as stack:
        running = {LOOP: stack.enter_context(bench.bare_loop(spec)),
                   FLOOR: stack.enter_context(bench.bare_loop(spec, MS, "floor")),
                   **{name: stack.enter_context(recording(spec, start))[1:]
                      for name, start in starts.items()}}
        costs = {name: statistics.mean(window.cpu_us_per_sample for window in windows)
                 for name, windows in bench.share_the_machine(**running).items()}

    def report_ratio(name, other, **target):
        bench.report(f"{board}: CPU, {name} / {other}", costs[name] / costs[other], "times",
                     **target)

    for name, cost in costs.items():
        bench.report(f"{board}, {name}: CPU", cost, "us/sample")
    report_ratio(OURS, LOOP, at_most=1.3)
    if PEER in costs:
        report_ratio(PEER, OURS, at_least=2.5)
        report_ratio(PEER, FLOOR)


def report_alone(bench, name, results):
    for member, label, unit in (("rate_hz", "rate", "Hz"),
                                ("period_error_us", "period error, 99th percentile", "us"),
                                ("pss_mb", "memory (PSS)", "MB"),
                                ("bytes_per_sample", "trace size", "B/sample")):
        if value := median(results, member):  # the loop writes no trace
            bench.report(f"{name}: {label}", value, unit)


def report_ratios(bench, board, peer, ours):
    for member, label, target in (("period_error_us", "period error", 3),
                                  ("pss_mb", "memory", 1.5),
                                  ("bytes_per_sample", "trace size", 2.5)):
        bench.report(f"{board}: {label}, {PEER} / {OURS}",
                     median(peer, member) / median(ours, member), "times", at_least=target)


def compare_traces(bench, board, spec, starts):
    """One at a time, so that no contender shares its pages with another."""
    results = bench.take_turns(
        **{LOOP: functools.partial(record_loop, bench, spec)},
        **{name: functools.partial(record, bench, spec, start) for name, start in starts.items()})

    report_alone(bench, f"{board}, {LOOP}", results[LOOP])
    for name, start in starts.items():
        report_alone(bench, f"{board}, {name}", results[name])
        bench.report(f"{board}, {name}: period when 100 us is asked",
                     round(record(bench, spec, start, SHORTEST_PERIOD_NS).period_us), "us",
                     at_most=100 if name == OURS else None)
    bench.report(f"{board}: gpuring's rate is off by",
                 abs(median(results[OURS], "rate_hz") / 10 - 100), "%", at_most=0.1)
    if PEER in results:
        report_ratios(bench, board, results[PEER], results[OURS])


def run(bench):
    starts = {OURS: start_gpuring}
    if not shutil.which("traced"):
        bench.skip("the live producer", "traced is not on PATH")
        return
    if bench.pps_producer:
        starts[PEER] = functools.partial(start_peer, bench.pps_producer)
    else:
        bench.skip(PEER, "not on PATH, and no --pps-producer")
    for board in ("rk3568", "mt8395"):
        for compare in (compare_cpu, compare_traces):
            compare(bench, board, f"{board},workload=bench", starts)
