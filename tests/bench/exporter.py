"""The sampler and the exporter together, writing files: cost beside the bare loop, and memory."""

import functools
import os

from harness import Board, json_lines
from measure import MS, cpu_ns, median

PEER_COUNTERS = 145  # pps-producer's on a Mali-G52, which have the first ids
TARGETS = {"perfetto": 1.3, "json": 1.6}


def peer_counters(spec):
    with Board(spec) as board:
        board.start_sampler()
        lines = board.run("gpuring-exporter", "-f", "json", "-c", "*", "-d", "1ms").stdout
    fields = json_lines(lines, "gpu")[0]["counters"]
    return ",".join(field["name"] for field in fields if field["id"] < PEER_COUNTERS)


def watch_recording(bench, spec, period_ns, counters, *flags):
    with Board(spec) as board:
        sampler = board.start_sampler()
        path = board.folder / "recording"
        exporter = board.start("gpuring-exporter", "--socket", board.socket, "--output", path,
                               "--period", f"{period_ns}ns", "--counters", counters, *flags,
                               env=os.environ)
        exporter.wait_for(lambda: path.exists() and path.stat().st_size, "the first write")
        started, cpu = board.truth().samples, cpu_ns(exporter.pid)
        window = bench.watch(board, sampler, exporter)
        samples = board.truth().samples
        window.exporter_us = (cpu_ns(exporter.pid) - cpu) / (samples - started) / 1000
        assert exporter.stop() == 0, exporter.log
        window.bytes_per_sample = path.stat().st_size / samples
        return window


def compare(bench, name, spec, period_ns, counters, targets=False):
    watch = functools.partial(watch_recording, bench, spec, period_ns, counters)
    results = bench.take_turns(loop=functools.partial(bench.watch_bare_loop, spec, period_ns),
                               **{kind: functools.partial(watch, "-f", kind) for kind in TARGETS})
    loop = median(results["loop"], "cpu_us_per_sample")
    bench.report(f"{name}: bare loop", loop, "us/sample")
    for kind, target in TARGETS.items():
        figure = functools.partial(median, results[kind])
        bench.report(f"{name}, {kind}: all / bare loop", figure("cpu_us_per_sample") / loop,
                     "times", at_most=target if targets else None)
        bench.report(f"{name}, {kind}: the exporter's part", figure("exporter_us"), "us/sample")
        bench.report(f"{name}, {kind}: rate error",
                     100 * abs(1 - figure("rate_hz") * period_ns / 1e9), "%",
                     at_most=0.1 if targets else None)
        bench.report(f"{name}, {kind}: PSS", figure("pss_bytes") / 1e6, "MB")
        bench.report(f"{name}, {kind}: size", figure("bytes_per_sample"), "B/sample")


def watch_prometheus(bench):
    with Board("rk3568") as board:
        sampler = board.start_sampler()
        path = board.folder / "gpuring.prom"
        exporter = board.start("gpuring-exporter", "-f", "prometheus", "--socket", board.socket,
                               "--output", path, "--period", "1s", env=os.environ)
        exporter.wait_for(lambda: path.exists() and "clock_hertz" in path.read_text(), "values")
        cpu = cpu_ns(sampler.pid, exporter.pid)
        for _ in range(3):
            before = path.stat().st_mtime
            exporter.wait_for(lambda: path.stat().st_mtime > before + 0.5, "the next period")
        bench.report("prometheus at 1 s: sampler and exporter",
                     (cpu_ns(sampler.pid, exporter.pid) - cpu) / 3 / 1000, "us/period")


def run(bench):
    small, large = "rk3568,workload=bench", "gs101,workload=bench"
    compare(bench, "rk3568, 145 counters at 1 ms", small, MS, peer_counters(small), targets=True)
    compare(bench, "rk3568, default at 10 ms", small, 10 * MS, "default")
    compare(bench, "rk3568, 10 counters at 100 us", small, MS // 10, "JS0_*,GPU_ACTIVE,IRQ_ACTIVE")
    compare(bench, "gs101, every core's at 1 ms", large, MS, "*,*.*")
    watch_prometheus(bench)
