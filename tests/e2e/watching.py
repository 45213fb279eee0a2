"""Following the device and processes feeds of a board whose files a test edits."""

import contextlib
import subprocess
import time

LOAD = "engine_*,ENGINE_*,memory_resident,memory_total"
SENSORS = "clock*,temperature,throttled,governor,power_state"
NS_PER_MS = 1_000_000
# The interval after a late tick is short, and may hold no job's end.
WHOLE_NS = 80 * NS_PER_MS


def fdinfo(client_id, driver="panfrost", memory="0", **busy_ms):
    """A client's file. Each further argument is an engine, with '_' for '-'."""
    lines = ["pos:\t0", f"drm-driver:\t{driver}", f"drm-client-id:\t{client_id}",
             f"drm-total-memory:\t{memory}", f"drm-resident-memory:\t{memory}"]
    lines += [f"drm-engine-{engine.replace('_', '-')}:\t{ms * NS_PER_MS} ns"
              for engine, ms in busy_ms.items()]
    return "\n".join(lines) + "\n"


@contextlib.contextmanager
def retiring(path):
    """As in sysfs and /proc, the file that was there gives nothing more to those who hold it."""
    path.chmod(0o644)
    with open(path, "r+") as old:
        yield
        old.truncate()


def replace(path, text):
    """Changes a file at one instant."""
    fresh = path.with_name(".fresh")
    fresh.write_text(text)
    with retiring(path):
        fresh.replace(path)


def remove(path):
    with retiring(path):
        path.unlink()


class Watch:
    """An exporter at the shortest period. It is made once the first sample is in."""

    def __init__(self, board, fields=f"{LOAD},{SENSORS}", config=None):
        if not board.is_listening():
            board.start_sampler(config=config)
        self.exporter = board.start("gpuring-exporter", "--format", "json", "--period", "100ms",
                                    "--counters", fields, stdout=subprocess.PIPE)
        # Through a pipe, because lines for a file are held back.
        with self.exporter.stdout as pipe:
            self.output = board.start("cat", stdin=pipe)
        self.lines = self.output.lines
        self.next()
        self.gpus = self.lines("gpu")
        self.fields = {field["name"]: field for field in self.gpus[0]["counters"]}
        self.notes = {name: feed["note"] for name, feed in self.gpus[0]["feeds"].items()}

    def samples(self, gpu=0):
        return [line for line in self.lines("sample")
                if line["feed"] == "device" and line["gpu"] == gpu]

    def _wait_for_later(self, lines):
        now_ns = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
        return self.exporter.wait_for(lambda: next(
            (line for line in lines() if WHOLE_NS < line["dur_ns"] < line["ts_ns"] - now_ns), None))

    def next(self, gpu=0):
        """The device's values over the first whole interval that begins after now."""
        return self._wait_for_later(lambda: self.samples(gpu))["values"]

    def next_row(self, pid):
        return self._wait_for_later(lambda: self.rows(pid))

    def rows(self, pid):
        return [line for line in self.lines("process") if line["pid"] == pid]

    def finish(self):
        """Ends the exporter after a last sample, so that every line is out."""
        assert self.exporter.stop() == 0, self.exporter.log
        self.output.wait()


def total_ms(lines, name):
    return sum(line["values"][name] for line in lines) / NS_PER_MS
