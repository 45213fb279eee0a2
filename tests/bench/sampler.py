"""The sampler and the library alone: cost by GPU, period and readers, and missed ticks."""

import contextlib
import functools
import os
import statistics

from harness import BUILD, Board, program, wait_for
from measure import MS, median

FEW_FIELDS = ["gpu_busy", "ext_read_bw", "GPU_ACTIVE"]


@contextlib.contextmanager
def sampling(spec, period_ns, readers=1):
    with Board(spec) as board:
        sampler = board.start_sampler()
        clients = board.start("readers", readers, period_ns, 100 * MS - period_ns, *FEW_FIELDS)
        clients.wait_for(clients.output_path.read_text, "the readers")
        yield board, sampler


def watch_sampler(bench, *arguments):
    with sampling(*arguments) as running:
        return bench.watch(*running)


def compare_with_loop(bench, board, period_ns):
    spec = f"{board},workload=bench"
    name = f"{board} at {period_ns / 1000:g} us"
    results = bench.take_turns(loop=functools.partial(bench.watch_bare_loop, spec, period_ns),
                               sampler=functools.partial(watch_sampler, bench, spec, period_ns))
    loop, sampler = (median(results[who], "cpu_us_per_sample") for who in results)
    bench.report(f"{name}: bare loop", loop, "us/sample")
    bench.report(f"{name}: sampler / bare loop", sampler / loop, "times")


def compare_missed_ticks(bench, board, period_ns, spinners=0):
    spec = f"{board},workload=bench"
    name = f"{board} at {period_ns / 1000:g} us, {spinners} busy programs"
    with bench.bare_loop(spec, period_ns) as loop, sampling(spec, period_ns) as sampler:
        for _ in range(spinners):
            loop[0].start("sh", "-c", "while :; do :; done")
        results = bench.share_the_machine(loop=loop, sampler=sampler)
    loop, sampler = (100 - 100 * statistics.mean(window.rate_hz for window in windows) *
                     period_ns / 1e9 for windows in results.values())
    bench.report(f"{name}: ticks that the loop misses", loop, "%")
    bench.report(f"{name}: the sampler, beyond those", sampler - loop, "%",
                 at_most=None if spinners else 0.1)


def compare_reader_counts(bench):
    watch = functools.partial(watch_sampler, bench, "rk3568,workload=bench", MS)
    results = bench.take_turns(one=lambda: watch(1), many=lambda: watch(64))
    one, many = (median(results[who], "cpu_us_per_sample") for who in results)
    bench.report("sampler with 64 readers / with 1, each woken at 10 Hz", many / one, "times",
                 at_most=1.5)


def time_latest(bench):
    with Board("rk3568,workload=bench") as board:
        board.start_sampler()
        call, system_call, fresh = map(float, board.run("readers", "latest",
                                                        *FEW_FIELDS).stdout.split())
    bench.report("getppid()", system_call, "ns")
    bench.report("latest values of 3 fields, in a loop / getppid()", call / system_call, "times",
                 at_most=1)
    bench.report("the same with a new record and a cold reader each call", fresh / system_call,
                 "times")


def count_calls(bench, samples=2000):
    """Under strace, where the model's FIONREAD marks each dump."""
    with Board("rk3568,workload=bench") as board:
        log = board.folder / "calls"
        preload = f"LD_PRELOAD={BUILD}/tests/libshow_allocations.so:{board.env['LD_PRELOAD']}"
        board.start("strace", "-f", "-o", log, "-E", preload, program("gpuring-sampler"),
                    "--state-dir", board.state_dir, env={**board.env, "LD_PRELOAD": ""})
        wait_for(board.is_listening)
        board.start("readers", 1, MS, 50 * MS, *FEW_FIELDS)
        board.wait_samples(samples + 200)
        calls = [line for line in log.read_text().splitlines() if "resumed>" not in line]
    dumps = [number for number, line in enumerate(calls) if "FIONREAD" in line]
    steady = calls[dumps[100]:dumps[100 + samples]]
    assert any("allocation" in line for line in calls), "start-up's allocations should show"
    bench.report("system calls in the sampler", len(steady) / samples, "a sample", at_most=2.2)
    bench.report("allocations in the sampler", sum("allocation" in line
                                                   for line in steady) / samples,
                 "a sample", at_most=0)


def run(bench):
    count_calls(bench)
    for board in ("rk3568", "gs101"):
        for period_ns in (10 * MS, MS, MS // 10):
            compare_with_loop(bench, board, period_ns)
        compare_missed_ticks(bench, board, MS // 10)
    compare_missed_ticks(bench, "rk3568", MS, spinners=os.cpu_count() + 1)
    compare_reader_counts(bench)
    time_latest(bench)
