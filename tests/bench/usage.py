"""Per-process sampling: the scan of the machine's real /proc, and what a 1 Hz monitor costs."""

import collections
import concurrent.futures
import contextlib
import itertools
import statistics
import tempfile
import time
from pathlib import Path

from harness import Board
from measure import MS, cpu_ns, median
from scanning import Holder, Scanner

CROWD_PROCESSES = 500
CROWD_DESCRIPTORS = 100
DESKTOP_CLIENTS = 16
client_ids = itertools.count(1)

Timing = collections.namedtuple("Timing", "rate_hz error_us")


@contextlib.contextmanager
def crowd(wake_ms=None):
    """Processes with many descriptors, none of them a GPU's."""
    with contextlib.closing(Holder()) as parent:
        parent.ask(f"[os.open('/dev/null', 0) for _ in range({CROWD_DESCRIPTORS - 3})]")
        for _ in range(CROWD_PROCESSES):
            parent.ask(f"fork({wake_ms})")
        yield


@contextlib.contextmanager
def scanner_with_clients(count):
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        scanner = stack.enter_context(contextlib.closing(Scanner(folder)))
        games = [stack.enter_context(contextlib.closing(Holder())) for _ in range(count)]
        for game in games:
            game.hold(scanner.node, next(client_ids))
        scanner.settle()
        yield scanner, games[0]


def mean_scan_ns(scanner, period_s, seconds):
    costs = []
    for _ in range(max(3, round(seconds / period_s))):
        time.sleep(period_s)
        scanner.scan()
        costs.append(scanner.cpu_ns)
    return statistics.mean(costs)


def seconds_to_find(scanner, game):
    """The worst case: a node opened just after a scan, at the longest period."""
    client_id = next(client_ids)
    scanner.scan()
    start = time.monotonic()
    game.hold(scanner.node, client_id)
    for tick in itertools.count(1):
        time.sleep(max(0, start + tick - time.monotonic()))
        if client_id in scanner.scan():
            return time.monotonic() - start


def compare_with_walk(bench, name, wake_ms):
    with crowd(wake_ms), scanner_with_clients(3) as (scanner, game):
        walk_ns = statistics.median(scanner.walk_ns() for _ in range(3))
        scan_ns = mean_scan_ns(scanner, 0.1, bench.seconds * bench.rounds)
        bench.report(f"{name}: a full walk of /proc", walk_ns / MS, "ms")
        bench.report(f"{name}: a steady scan / a full walk", scan_ns / walk_ns, "times",
                     at_most=0.1)
        bench.report(f"{name}: finding an old process's new client, at 1 Hz",
                     seconds_to_find(scanner, game), "s", at_most=2)
        bench.report(f"{name}: that search / a full walk", scanner.cpu_ns / walk_ns, "times")


def watch_counters(bench, fields):
    with Board("rk3568,workload=bench") as board:
        sampler = board.start_sampler()
        exporter = board.start("gpuring-exporter", "--format", "json", "--period", "1ms",
                               "--counters", fields)
        rate_hz = bench.watch(board, sampler).rate_hz
        errors_us = [abs(line["dur_ns"] - MS) / 1000 for line in exporter.lines("sample")
                     if line["feed"] == "counters"]
        return Timing(rate_hz, statistics.quantiles(errors_us, n=100)[-1])


def watch_counters_while_scanning(bench, scanner):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        timing = pool.submit(watch_counters, bench, "gpu_busy,engine_busy")
        while not concurrent.futures.wait([timing], timeout=0.1).done:
            scanner.scan()
        return timing.result()


def compare_counter_timing(bench):
    with crowd(), scanner_with_clients(3) as (scanner, _):
        results = bench.take_turns(
            alone=lambda: watch_counters(bench, "gpu_busy"),
            scanning=lambda: watch_counters_while_scanning(bench, scanner))
    alone, scanning = (median(results[who], "rate_hz") for who in results)
    bench.report("counters at 1 ms: rate while scanning at 10 Hz / alone", scanning / alone,
                 "times", at_least=0.99)
    for who, timings in results.items():
        bench.report(f"counters at 1 ms: period error, 99th percentile, {who}",
                     median(timings, "error_us"), "us")


def time_monitor(bench):
    seconds = bench.seconds * bench.rounds
    with scanner_with_clients(DESKTOP_CLIENTS) as (scanner, _):
        scan_share = mean_scan_ns(scanner, 1, seconds) / 1e7
    with Board("rk3588,clients=off") as board:
        sampler = board.start_sampler()
        exporter = board.start("gpuring-exporter", "--format", "json", "--period", "1s")
        exporter.wait_for(lambda: exporter.lines("sample"))
        before_ns = cpu_ns(sampler.pid)
        time.sleep(seconds)
        sampler_share = (cpu_ns(sampler.pid) - before_ns) / seconds / 1e7
    bench.report(f"at 1 Hz: scanning the real /proc, {DESKTOP_CLIENTS} clients", scan_share,
                 "% core")
    bench.report("at 1 Hz: that and the sampler on a simulated board", scan_share + sampler_share,
                 "% core", at_most=0.2)


def run(bench):
    compare_with_walk(bench, "50,000 fds, idle", None)
    compare_with_walk(bench, "50,000 fds, all running", 1000)
    compare_counter_timing(bench)
    time_monitor(bench)
