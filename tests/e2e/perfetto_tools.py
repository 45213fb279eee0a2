"""Perfetto's own traced and perfetto programs, on private sockets beside a simulated board."""

import functools
import os
import select
import signal
import subprocess
from pathlib import Path

from harness import PATIENCE_S, wait_for
from traces import Trace, decode

SERVICE_SCHEMA = Path(__file__).with_name("service_state.proto")
# Flushed and written out ten times a second, which makes the trace's reader sort as it goes.
INTO_FILE = """
    write_into_file: true file_write_period_ms: 100 write_flush_mode: WRITE_FLUSH_ENABLED
"""


def source(name="gpu.counters", period_ns=1_000_000, ids=(), names=()):
    """One data source of a trace config."""
    counters = [f"counter_ids: {number}" for number in ids]
    counters += [f'counter_names: "{glob}"' for glob in names]
    return (f'data_sources {{ config {{ name: "{name}" gpu_counter_config {{ '
            f'counter_period_ns: {period_ns} {" ".join(counters)} }} }} }}\n')


class Tracing:
    def __init__(self, board):
        self.board = board
        self.socket = board.folder / "producer.sock"
        sockets = {"PERFETTO_PRODUCER_SOCK_NAME": str(self.socket),
                   "PERFETTO_CONSUMER_SOCK_NAME": str(board.folder / "consumer.sock")}
        board.env.update(sockets)
        self.env = {**os.environ, **sockets, "GPURING_SOCKET": board.socket}  # without the model
        self.sampler = self.traced = self.exporter = None

    def start_traced(self, under=(), **options):
        self.traced = self.board.start(*under, "traced", env=self.env, **options)
        self.traced.wait_for(lambda: self.query().returncode == 0, "traced")

    def start_exporter(self, *arguments, **options):
        self.exporter = self.board.start("gpuring-exporter", "--format", "traced", *arguments,
                                         **{"env": self.env, **options})

    def start_all(self, *exporter_arguments):
        """Starts the sampler, traced and the exporter, and waits until a trace can begin."""
        self.sampler = self.board.start_sampler()
        self.start_traced()
        self.start_exporter(*exporter_arguments)
        self.wait_for_source()
        return self

    def query(self, flag="--query-raw"):
        return subprocess.run(["perfetto", flag], env=self.env, capture_output=True,
                              timeout=PATIENCE_S)

    def sources(self):
        """{name: its DataSourceDescriptor}, as traced has them."""
        state = decode(self.query().stdout, "ServiceState", SERVICE_SCHEMA)
        return {entry.source.name: entry.source for entry in state["data_sources"]}

    def wait_for_source(self, name="gpu.counters"):
        wait_for(lambda: name.encode() in self.query().stdout, f"the source {name}")

    def begin(self, config, size_kb=65536, wait=True):
        """Returns a Recording once its sources have started. No size: the config has buffers."""
        stem = self.board.folder / f"trace-{len(self.board.processes)}"
        config_path, path = stem.with_suffix(".pbtxt"), stem.with_suffix(".pftrace")
        config_path.write_text((f"buffers {{ size_kb: {size_kb} }}\n" if size_kb else "") + config)
        start = functools.partial(self.board.start, "perfetto", "--txt", "-c", config_path, "-o",
                                  path, env=self.env)
        if not wait:
            return Recording(start(), path)
        started, notify = os.pipe()
        with open(started, "rb") as answer:
            with open(notify, "wb"):
                process = start("--notify-fd", notify, pass_fds=[notify])
            assert select.select([answer], [], [], PATIENCE_S)[0], "the sources did not start"
            assert answer.read(1) == b"\0", process.log
        return Recording(process, path)

    def record(self, config, frames=5, **options):
        """The trace and the model's truth of some frames, on a board made with run=off."""
        recording = self.begin(config, **options)
        truth = self.board.play(frames)
        return recording.finish(), truth


class Recording:
    def __init__(self, process, path):
        self.process, self.path = process, path

    def finish(self):
        assert self.process.stop(signal.SIGINT) == 0, self.process.log
        return Trace(self.path)
