"""The gpuring command: the cost of top, the wait for first output, and report beside jq."""

import contextlib
import fcntl
import functools
import os
import pty
import re
import select
import shutil
import statistics
import struct
import subprocess
import termios
import time

from harness import PATIENCE_S, Board, program
from measure import cpu_ns

MB = 1_000_000
PERIOD_S = 0.1
TOP_SECONDS = 10
JQ_SUM = "reduce (inputs | .values.gpu_busy // 0) as $value (0; . + $value)"
TIMESTAMP = re.compile(rb'(?<="ts_ns":)(\d+)')


@contextlib.contextmanager
def on_terminal(board, *arguments):
    """Gives the process, and the other end of its 80x24 terminal."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    env = {
        **os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "GPURING_SOCKET": board.socket,
        "PERFETTO_PRODUCER_SOCK_NAME": str(board.folder / "traced.sock")
    }
    process = board.start("gpuring", *arguments, stdin=theirs, stdout=theirs, env=env)
    try:
        yield process, ours
    finally:
        os.close(ours)
        os.close(theirs)
        process.stop()


def read_until(terminal, pattern):
    text = b""
    while not re.search(pattern, text):
        assert select.select([terminal], [], [], PATIENCE_S)[0], text
        text += os.read(terminal, 1 << 16)


def drain(terminal, seconds):
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if select.select([terminal], [], [], left)[0]:
            os.read(terminal, 1 << 16)


def watch_top(bench, name, spec, *arguments, clients=0):
    with Board(spec) as board:
        for pid in range(1000, 1000 + clients):
            board.add_client(pid, f"client-{pid}", percent=1, memory_kib=pid)
        sampler = board.start_sampler()
        with on_terminal(board, "top", *arguments) as (top, terminal):
            drain(terminal, 2.5)
            before_ns = [cpu_ns(process.pid) for process in (top, sampler)]
            drain(terminal, TOP_SECONDS)
            percents = [100 * (cpu_ns(process.pid) - start_ns) / TOP_SECONDS / 1e9
                        for process, start_ns in zip((top, sampler), before_ns)]
    bench.report(f"top and the sampler at 1 Hz: {name}", sum(percents), "% core", at_most=0.2)
    bench.report("  top alone", percents[0], "% core")


def first_output_ms(board, arguments, pattern, interval_s):
    """From the start of the process, less the interval that it has to wait for."""
    start = time.monotonic()
    with on_terminal(board, *arguments) as (_, terminal):
        read_until(terminal, pattern)
        return 1000 * (time.monotonic() - start - interval_s)


def time_first_output(bench, spec):
    with Board(spec) as board:
        board.start_sampler()
        recording = board.folder / "short.jsonl"
        board.run("gpuring", "record", "-d", "1s", "-o", recording)
        for arguments, pattern, interval_s in (
                (["doctor"], b"counters", 0),
                (["list"], b"gpu_busy", 0),
                (["top", "-p", f"{PERIOD_S}s"], rb"\d\.\d%", PERIOD_S),
                (["stat", "-d", f"{PERIOD_S}s"], b"Verdict", PERIOD_S),
                (["record", "-o", "-", "-p", f"{PERIOD_S}s"], b'"sample"', PERIOD_S),
                (["record", "-o", "-"], b'"sample"', 0.001),
                (["report", recording], b"Verdict", 0)):
            waits = [first_output_ms(board, arguments, pattern, interval_s) for _ in range(7)]
            name = " ".join(word for word in arguments if isinstance(word, str))
            bench.report(f"{spec}: first output of {name}", statistics.median(waits), "ms",
                         at_most=50)


def lengthen(recording, size_bytes):
    """Yields the recording over and over, each time later."""
    header, gpu, body = recording.split(b"\n", 2)
    pieces = TIMESTAMP.split(body)
    times = [int(piece) for piece in pieces[1::2]]
    step_ns = max(times) - min(times) + 200 * 10**6
    yield header + b"\n" + gpu + b"\n"
    for lap in range(max(1, size_bytes // len(body))):
        pieces[1::2] = [b"%d" % (moment + lap * step_ns) for moment in times]
        yield b"".join(pieces)


def usage_of(command, chunks=()):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        process.stdin.writelines(chunks)
        process.stdin.flush()
        status = open(f"/proc/{process.pid}/status").read() if chunks else ""
        process.stdin.close()
        _, code, usage = os.wait4(process.pid, 0)
    assert code == 0, command
    return usage.ru_utime + usage.ru_stime, status


def race_jq(bench, name, path):
    results = bench.take_turns(
        jq=functools.partial(usage_of, ["jq", "-n", JQ_SUM, path]),
        report=functools.partial(usage_of, [program("gpuring"), "report", path]))
    jq, report = (statistics.median(seconds for seconds, _ in results[who]) for who in results)
    size_mb = path.stat().st_size / MB
    bench.report(f"report on {size_mb:.3g} MB of {name}", size_mb / report, "MB/s")
    bench.report("  jq summing one key / report", jq / report, "times", at_least=2)


def time_report(bench):
    switching = ["--threads", "--", "sh", "-c", "yes | head -c 200M | cat | cat >/dev/null"]
    with Board("mt8395") as board:
        board.start_sampler()
        path = board.folder / "long.jsonl"
        for name, arguments in (("thread slices", ["-p", "1s", *switching]),
                                ("every counter", ["-d", "1s", "-c", "*"]),
                                ("the default selection", ["-d", "1s"])):
            recording = board.run("gpuring", "record", "-o", "-", *arguments, text=False).stdout
            if not recording:
                bench.skip(f"report on {name}", "cannot record it here")
                continue
            for size_bytes in (0, 50 * MB):
                path.write_bytes(b"".join(lengthen(recording, size_bytes)))
                race_jq(bench, name, path)
    peaks = [int(re.search(r"VmHWM:\s*(\d+)", usage_of([program("gpuring"), "report", "-"],
                                                       lengthen(recording, size_bytes))[1])[1])
             for size_bytes in (50 * MB, 1000 * MB)]
    bench.report("report's peak memory on 1 GB", peaks[1] / 1024, "MiB")
    bench.report("  that / its peak on 50 MB", peaks[1] / peaks[0], "times", at_most=1.1)


def watch_run(bench, spec, *arguments):
    with Board(spec) as board:
        board.start_sampler()
        process = board.start("gpuring", *arguments, cwd=board.folder)
        window = bench.watch(board, process)
    bench.report(f"{spec}: {' '.join(arguments)}, alone",
                 100 * window.cpu_ns / window.seconds / 1e9, "% core")


def run(bench):
    watch_top(bench, "rk3568", "rk3568")
    watch_top(bench, "Linux 6.1, from the counters", "rk3399,kernel=6.1")
    watch_top(bench, "20 cores, with metrics", "gs101", "--metrics")
    watch_top(bench, "50 more clients", "rk3568", clients=50)
    for spec in ("rk3568", "gs101"):
        time_first_output(bench, spec)
    for spec, arguments in (("rk3568", ()), ("gs101", ("-c", "*", "-p", "100us"))):
        watch_run(bench, spec, "stat", *arguments)
        watch_run(bench, spec, "record", *arguments)
    if shutil.which("jq"):
        time_report(bench)
    else:
        bench.skip("report", "jq is not installed")
