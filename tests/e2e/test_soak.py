"""Sampling at 1 kHz with churn and faults: nothing grows, and every sum stays exact.

It takes a few seconds, or an hour with GPURING_TEST_LONG. With -s it prints what it measured.
"""

import collections
import itertools
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

from harness import is_sanitized, json_lines, wait_for
from reading import MS, Reader, total
from recordings import start_exporter, sums, whole_lines
from traces import Trace
from perfetto_tools import Tracing, source

LONG = "GPURING_TEST_LONG" in os.environ
SECONDS, REST_S = (3600, 4) if LONG else (0, 0)
COUNTERS = ("GPU_ACTIVE", "FRAG_ACTIVE")
CHOSEN = ("--counters", ",".join((*COUNTERS, "gpu_busy", "engine_busy")))
FIRST_PID = 4_000_000
# The model's one-second timeout would only slow the rounds.
FAULTS = [
    [{"fail": "EINTR"}],
    [{"timeout": "20ms", "after_reset": "timeout", "reset": True}],
    [{"bound": False}, {"bound": True}],
    [{"unstable_ioctls": False}],
    [{"suspend": "2s"}],
]
# Buffers are touched as they first fill. A leak of one byte a sample is 2.7 MB by the end.
SLACK_KIB = 512

Footprint = collections.namedtuple("Footprint", "private_kib descriptors shared_maps threads")


def footprint(pid):
    folder = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    return Footprint(int(status["RssAnon"].split()[0]), len(os.listdir(folder / "fd")),
                     (folder / "maps").read_text().count("/memfd:"), int(status["Threads"]))


def family(process):
    """The sampler has a keeper, and the Prometheus exporter a guard."""
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
    return [process.pid, *map(int, children.split())]


class Soak:
    def __init__(self, board):
        self.board = board
        self.tracing = Tracing(board)
        sampler = board.start_sampler("--history", "5s")
        self.reader = Reader(board, 250 * MS, *COUNTERS)
        self.json = start_exporter(board, "--counters", "*", "--period", "1s")
        self.page = board.folder / "soak.prom"
        self.residents = {
            "sampler": sampler, "reader": self.reader.process, "json": self.json,
            "prometheus": self.start_prometheus(self.page, "1s"),
            "perfetto": board.start("gpuring-exporter", "--format", "perfetto", "--period", "1ms",
                                    stdout=subprocess.DEVNULL)}
        self.visits = [self.visit_json, self.visit_perfetto, self.visit_prometheus,
                       self.visit_reader, self.visit_killed]
        if shutil.which("traced"):
            self.tracing.start_traced()
            self.tracing.start_exporter()
            self.tracing.wait_for_source()
            self.residents["traced"] = self.tracing.exporter
            self.visits.append(self.visit_traced)

    def start_prometheus(self, path, period):
        process = self.board.start("gpuring-exporter", "--format", "prometheus", "--output", path,
                                   "--period", period, *CHOSEN)
        process.wait_for(lambda: path.exists() and "\ngpuring_up 1" in path.read_text())
        return process

    def play(self):
        """Returns what the model counted for a few frames."""
        before = self.board.truth().counters
        after = self.board.play(frames=3).counters
        assert after["GPU_ACTIVE"] > before["GPU_ACTIVE"]
        return {name: after[name] - before[name] for name in COUNTERS}

    def visit_json(self):
        exporter = start_exporter(self.board, "--period", "1ms", *CHOSEN)
        expected = self.play()
        assert exporter.stop() == 0, exporter.log
        assert expected.items() <= sums(whole_lines(exporter.path)).items()
        exporter.path.unlink()

    def visit_perfetto(self):
        exporter = start_exporter(self.board, "--period", "3ms", *CHOSEN, format="perfetto")
        expected = self.play()
        assert exporter.stop() == 0, exporter.log
        assert expected.items() <= Trace(exporter.path).sums().items()
        exporter.path.unlink()

    def visit_traced(self):
        recording = self.tracing.begin(source(names=COUNTERS), size_kb=4096)
        expected = self.play()
        assert expected.items() <= recording.finish().sums().items()
        recording.path.unlink()

    def visit_prometheus(self):
        path = self.board.folder / "visitor.prom"
        exporter = self.start_prometheus(path, "100ms")
        wait_for_totals(path, self.play())
        assert exporter.stop() == 0, exporter.log
        path.unlink()

    def visit_reader(self):
        reader = Reader(self.board, MS // 2, *COUNTERS)
        expected = self.play()
        intervals = reader.finish()
        assert {name: total(intervals, name) for name in COUNTERS} == expected

    def visit_killed(self):
        exporter = start_exporter(self.board, "--counters", "*,*.*")
        exporter.send_signal(signal.SIGSTOP)
        self.play()
        exporter.destroy()
        exporter.path.unlink()

    def suffer(self, steps):
        """The GPU is idle meanwhile, so that the fault takes no count with it."""
        enables = self.board.truth().enables
        for step in steps:
            self.board.set(**step)
        self.board.wait(lambda truth: truth.enables > enables and truth.counting, "recovery")
        self.board.wait_samples()

    def run_round(self, number):
        pid = FIRST_PID + number
        self.board.add_client(pid, f"app{number}", percent=10, cgroup=f"/app{number}.scope")
        self.visits[number % len(self.visits)]()
        self.board.remove_client(pid)
        self.suffer(FAULTS[number % len(FAULTS)])
        time.sleep(REST_S)

    def footprints(self):
        return {f"{name}.{position}": footprint(pid) for name, process in self.residents.items()
                for position, pid in enumerate(family(process))}

    def least_footprints(self):
        """The least of some looks, since files are open for a moment at each tick."""
        looks = [time.sleep(0.03) or self.footprints() for _ in range(10)]
        return {name: Footprint(*map(min, *(look[name] for look in looks))) for name in looks[0]}


def wait_for_totals(path, expected):
    def totals():
        found = re.findall(r'hardware_events_total{gpu="0",event="(\w+)"} (\S+)', path.read_text())
        return {name: float(value) for name, value in found}

    wait_for(lambda: expected.items() <= totals().items(), "the totals in the Prometheus file")


def test_nothing_grows_and_sums_stay_exact(make_board):
    soak = Soak(make_board("rk3568,run=off"))
    numbers = itertools.count()

    def churn(seconds):
        deadline = time.monotonic() + seconds
        while True:
            for _ in soak.visits:
                soak.run_round(next(numbers))
            if time.monotonic() >= deadline:
                return soak.least_footprints()

    early = churn(SECONDS / 4)
    late = churn(SECONDS * 3 / 4)
    truth = soak.board.truth()
    print(f"\n{next(numbers)} rounds, {truth.samples} samples, {truth.enables} enables")
    for name in early:
        print(name, early[name], late[name], sep="\n\t")

    expected = {name: truth.counters[name] for name in COUNTERS}
    wait_for_totals(soak.page, expected)
    intervals = soak.reader.finish()
    assert {name: total(intervals, name) for name in COUNTERS} == expected
    assert soak.json.stop() == 0
    assert truth.counters.items() <= sums(json_lines(soak.json.path)).items()

    keeps_freed_memory = is_sanitized()
    for name in early:
        assert all(now <= before for now, before in zip(late[name][1:], early[name][1:])), name
        growth_kib = late[name].private_kib - early[name].private_kib
        assert keeps_freed_memory or growth_kib <= SLACK_KIB, name
