"""gpuring beside Mesa's pps-producer and the bare loop: 145 counters at 1 ms through traced."""

import dataclasses
import functools
import itertools
import shutil
import statistics

from harness import Board
from measure import MS, Window, median
from perfetto_tools import Tracing, source

SOURCE = "gpu.counters.panfrost"
PPS_IDS = range(145)
SHORTEST_PERIOD_NS = MS // 10


@dataclasses.dataclass
class Result:
    window: Window
    times_ns: list
    trace_bytes: int

    cpu_us_per_sample = property(lambda self: self.window.cpu_us_per_sample)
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


def record(bench, spec, start, period_ns=MS):
    with Board(f"{spec},unstable_ioctls=on") as board:
        tracing = Tracing(board)
        processes = start(tracing)
        tracing.wait_for_source(SOURCE)
        recording = tracing.begin(source(SOURCE, period_ns, PPS_IDS), size_kb=262144)
        window = bench.watch(board, *processes)
        trace = recording.finish()
        return Result(window, sorted(set(trace.sample_times())), trace.path.stat().st_size)


def report_alone(bench, name, results):
    for member, label, unit in (("cpu_us_per_sample", "CPU", "us/sample"),
                                ("rate_hz", "rate", "Hz"),
                                ("period_error_us", "period error, 99th percentile", "us"),
                                ("pss_mb", "memory (PSS)", "MB"),
                                ("bytes_per_sample", "trace size", "B/sample")):
        bench.report(f"{name}: {label}", median(results, member), unit)


def report_ratios(bench, board, peer, ours):
    for member, label, target in (("cpu_us_per_sample", "CPU", 2.5),
                                  ("period_error_us", "period error", 3),
                                  ("pss_mb", "memory", 1.5),
                                  ("bytes_per_sample", "trace size", 2.5)):
        bench.report(f"{board}: {label}, pps-producer / gpuring",
                     median(peer, member) / median(ours, member), "times", at_least=target)


def compare(bench, board):
    spec = f"{board},workload=bench"
    starts = {"gpuring": start_gpuring}
    if bench.pps_producer:
        starts["pps-producer"] = functools.partial(start_peer, bench.pps_producer)
    results = bench.take_turns(
        loop=functools.partial(bench.watch_bare_loop, spec),
        floor=functools.partial(bench.watch_bare_loop, spec, MS, "floor"),
        **{name: functools.partial(record, bench, spec, start) for name, start in starts.items()})
    loop, ours = results["loop"], results["gpuring"]

    bench.report(f"{board}, bare loop: CPU", median(loop, "cpu_us_per_sample"), "us/sample")
    bench.report(f"{board}, bare loop: rate", median(loop, "rate_hz"), "Hz")
    bench.report(f"{board}, bare loop: memory (PSS)", median(loop, "pss_bytes") / 1e6, "MB")
    floor_us = median(results["floor"], "cpu_us_per_sample")
    bench.report(f"{board}, the loop with gpuring's timers: CPU", floor_us, "us/sample")
    for name, start in starts.items():
        report_alone(bench, f"{board}, {name}", results[name])
        bench.report(f"{board}, {name}: period when 100 us is asked",
                     round(record(bench, spec, start, SHORTEST_PERIOD_NS).period_us), "us",
                     at_most=100 if name == "gpuring" else None)
    bench.report(f"{board}: CPU, gpuring / bare loop",
                 median(ours, "cpu_us_per_sample") / median(loop, "cpu_us_per_sample"), "times",
                 at_most=1.3)
    bench.report(f"{board}: gpuring's rate is off by", abs(median(ours, "rate_hz") / 10 - 100), "%",
                 at_most=0.1)
    if bench.pps_producer:
        report_ratios(bench, board, results["pps-producer"], ours)
        bench.report(f"{board}: CPU, pps-producer / the loop with gpuring's timers",
                     median(results["pps-producer"], "cpu_us_per_sample") / floor_us, "times")
    else:
        bench.skip(f"{board}: pps-producer", "not on PATH, and no --pps-producer")


def run(bench):
    if not shutil.which("traced"):
        bench.skip("the live producer", "traced is not on PATH")
        return
    for board in ("rk3568", "mt8395"):
        compare(bench, board)
