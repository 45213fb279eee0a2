"""The msm stream beside bare loops that read the same records, and the submit path's cost."""

import functools

from harness import Board
from measure import MS, median

BATCH_US = 20_000


def watch_loop(bench, spec, period_ns, pause_us):
    with Board(spec) as board:
        return bench.watch(board, board.start("bare_stream", period_ns, pause_us))


def watch_recording(bench, spec, period_ns, output_format, with_exporter):
    with Board(spec) as board:
        sampler = board.start_sampler()
        exporter = board.start("gpuring-exporter", "--format", output_format, "--period",
                               f"{period_ns}ns", "--counters", "*PERF_*", "--output",
                               board.folder / "recording")
        return bench.watch(board, sampler, *[exporter] * with_exporter)


def compare_stream(bench, board, period_ns):
    spec = f"{board},kernel=7.2,workload=bench"
    name = f"{board} stream at {period_ns / 1000:g} us"
    loop = functools.partial(watch_loop, bench, spec, period_ns)
    recording = functools.partial(watch_recording, bench, spec, period_ns)
    results = bench.take_turns(loop=lambda: loop(0), batching=lambda: loop(BATCH_US),
                               sampler=lambda: recording("perfetto", False),
                               both=lambda: recording("perfetto", True))
    loop, batching, sampler, both = (median(each, "cpu_us_per_sample") for each in results.values())
    target = 1.3 if period_ns == MS else None
    bench.report(f"{name}: bare loop", loop, "us/sample")
    bench.report(f"{name}: sampler / bare loop", sampler / loop, "times", at_most=target)
    bench.report(f"{name}: with a trace of every counter / bare loop", both / loop, "times",
                 at_most=target)
    bench.report(f"{name}: sampler / a loop that also batches", sampler / batching, "times")


def run(bench):
    compare_stream(bench, "sdm845", MS)
    compare_stream(bench, "sm8550", MS)
    compare_stream(bench, "sm8550", MS // 10)
    window = watch_recording(bench, "sdm845,workload=bench", 10 * MS, "perfetto", False)
    bench.report("sdm845 submit path at 10 ms: sampler, with the model's work",
                 window.cpu_us_per_sample, "us/sample")
