"""Simulated boards and the programs that run on them. conftest.py makes fixtures of these."""

import collections
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import types
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPURING_BUILD", SOURCE / "build/test")).resolve()
PATIENCE_S = 30
LOCKED_S = 2
MALI_BOARDS = ("h6 exynos5433 rk3399 mt8183 h616 g12a exynos850 rk3568 mt8370 mt8192 mt8395 "
               "gs101 t620").split()


def program(name):
    """The path of one of the build's programs or test helpers; else the name, for PATH."""
    for folder in ("bin", "tests"):
        if (BUILD / folder / name).is_file():
            return str(BUILD / folder / name)
    return str(name)


def is_sanitized():
    return b"__asan_init" in Path(program("gpuring-exporter")).read_bytes()


def model_library():
    return str(next(BUILD.glob("lib*/**/gpuring/libgpuring-sim.so")))


def wait_for(condition, what="a condition", timeout=PATIENCE_S):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def json_lines(text, kind=None):
    """The whole lines of a text or a Path, parsed strictly; with `kind`, those of that type."""
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    if isinstance(text, Path):
        text = text.read_bytes().rpartition(b"\n")[0].decode() if text.exists() else ""
    lines = [json.loads(line, parse_constant=refuse) for line in text.split("\n") if line]
    return [line for line in lines if kind is None or line["type"] == kind]


def run_program(name, *arguments, **options):
    """Runs a program to its end, and captures its output as text."""
    return subprocess.run([program(name), *map(str, arguments)],
                          **{"capture_output": True, "text": True, "timeout": PATIENCE_S,
                             **options})


def simctl(*arguments):
    result = run_program("simctl", *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


class Truth(types.SimpleNamespace):
    """What the model did. docs/simulator.md lists the members."""

    def __init__(self, **members):
        super().__init__(**members)
        self.words = collections.Counter()  # by (block type, word)
        self.counters = collections.Counter(members.get("counters", {}))  # by symbol
        self.work = collections.Counter(members.get("work", {}))
        self.cores = {}  # by SYMBOL.coreN and SYMBOL.sliceN; N is the bit in shader_present
        for block in members.get("blocks", []):
            self._add_block(block)
        if "bus_bytes" in members:
            self.read_bytes = self.counters["L2_EXT_READ_BEATS"] * self.bus_bytes
            self.write_bytes = self.counters["L2_EXT_WRITE_BEATS"] * self.bus_bytes

    def _add_block(self, block):
        part = {"core": "core", "l2": "slice"}.get(block["type"])
        for word, symbol, total in block["words"]:
            self.words[block["type"], word] += total
            if symbol:
                self.counters[symbol] += total
            if symbol and part:
                self.cores[f"{symbol}.{part}{block['instance']}"] = total


class Process(subprocess.Popen):
    """A program in the background. Unless told otherwise, its output goes to files."""

    def __init__(self, command, folder, **options):
        handle, stem = tempfile.mkstemp(prefix=Path(command[0]).name + "-", dir=folder)
        self.board_root = Path(folder) / "board"
        self.output_path, self.log_path = Path(stem), Path(stem + ".log")
        with open(handle, "wb") as output, open(self.log_path, "wb") as log:
            super().__init__(command, **{"stdin": subprocess.DEVNULL, "stdout": output,
                                         "stderr": log, "start_new_session": True, **options})

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def lines(self, kind=None):
        """The JSON lines that it has printed so far."""
        return json_lines(self.output_path, kind)

    def wait_for(self, condition, what="a condition"):
        """Like the module's, but fails at once, with the log, if the program ends first."""
        def checked():
            ended = self.poll() is not None
            value = condition()
            assert value or not ended, f"{self.args[0]} ended ({self.returncode}): {self.log}"
            return value

        return wait_for(checked, what)

    def send_signal(self, sig):
        """SIGSTOP takes effect before this returns, and never while the model is locked."""
        super().send_signal(sig)
        while sig == signal.SIGSTOP and self.poll() is None:
            os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            try:
                run_program("simctl", "truth", self.board_root, 0, timeout=LOCKED_S)
                return
            except subprocess.TimeoutExpired:
                super().send_signal(signal.SIGCONT)
                time.sleep(0.01)
                super().send_signal(sig)

    def stop(self, number=signal.SIGTERM):
        """Returns the exit status."""
        self.send_signal(signal.SIGCONT)
        self.send_signal(number)
        return self.wait(PATIENCE_S)

    def destroy(self):
        if self.poll() is None:
            try:
                os.killpg(self.pid, signal.SIGKILL)
            except ProcessLookupError:
                self.kill()
            self.wait()


class Board:
    """A simulated board in a private folder, and the programs started on it."""

    def __init__(self, spec):
        # Not under pytest's folder, whose paths are too long for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="gpuring-"))
        self.root = self.folder / "board"
        self.socket = str(self.folder / "sampler.sock")
        self.state_dir = self.folder / "run"
        self.processes = []
        try:
            simctl("create", self.root, spec)
        except AssertionError:
            shutil.rmtree(self.folder)
            raise
        self.state_dir.mkdir()
        self.env = {**os.environ, "GPURING_SIM": str(self.root), "LD_PRELOAD": model_library(),
                    "GPURING_SOCKET": self.socket}

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        """Ends what still runs, and fails if the model saw a violation or a sanitizer spoke."""
        for process in self.processes:
            process.destroy()
        logs = "".join(process.log for process in self.processes)
        truth = self.truth()
        shutil.rmtree(self.folder)
        assert not truth.violations, f"the model saw a violation: {truth.first_violation}"
        assert "Sanitizer" not in logs and "runtime error:" not in logs, logs

    def run(self, name, *arguments, **options):
        return run_program(name, *arguments, **{"env": self.env, **options})

    def start(self, name, *arguments, **options):
        process = Process([program(name), *map(str, arguments)], self.folder,
                          **{"env": self.env, **options})
        self.processes.append(process)
        return process

    def start_sampler(self, *arguments, config=None, **options):
        """Returns once it listens. `config` is a dict for its configuration file."""
        if config is not None:
            (self.folder / "config.json").write_text(json.dumps(config))
            arguments += ("--config", self.folder / "config.json")
        sampler = self.start("gpuring-sampler", "--socket", self.socket, "--state-dir",
                             self.state_dir, *arguments, **options)
        sampler.wait_for(self.is_listening, "the sampler's socket")
        return sampler

    def is_listening(self):
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as probe:
            return probe.connect_ex(self.socket) == 0

    def set(self, gpu=0, **settings):
        """Changes the workload or injects faults, all at one instant and in the order given."""
        def spell(value):
            return ("on" if value else "off") if isinstance(value, bool) else value

        simctl("set", self.root, gpu,
               ",".join(f"{key}={spell(value)}" for key, value in settings.items()))

    def truth(self, gpu=0):
        return Truth(**json.loads(simctl("truth", self.root, gpu)))

    def wait(self, condition, what="the model", gpu=0):
        """Returns the first truth for which condition(truth) holds."""
        return wait_for(lambda: condition(truth := self.truth(gpu)) and truth, what)

    def wait_samples(self, count=2, gpu=0):
        """Waits until the GPU has delivered `count` more samples."""
        wanted = self.truth(gpu).samples + count
        return self.wait(lambda truth: truth.samples >= wanted, f"{count} more samples", gpu)

    def play(self, frames, gpu=0):
        """Runs that many frames, and returns the truth once they are done and sampled.

        For exact sums, make the board with run=off, start the readers, wait for their baseline,
        play, and stop them. The GPU is idle at both ends, so it does not matter where they fall.
        """
        self.set(gpu, frames=frames)
        return self.wait(lambda truth: not truth.working and not (
            getattr(truth, "counting", False) and truth.unsampled_busy_ns), "the frames", gpu)

    def path(self, path):
        """Where the board keeps an absolute path, for plain file operations."""
        return self.root / str(path).lstrip("/")

    def device_path(self, name="", gpu=0):
        """The same for a file in the GPU's own sysfs folder; `name` may be a glob."""
        folder = self.path(self.truth(gpu).sysfs)
        return next(folder.glob(name)) if "*" in name else folder / name

    def write(self, path, content):
        """Adds or overwrites a file in place, so that a reader that holds it open sees it."""
        path = path if isinstance(path, Path) else self.path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            path.chmod(path.stat().st_mode | 0o200)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o644), "wb") as file:
            file.write(content if isinstance(content, bytes) else content.encode())
            file.truncate()

    def add_client(self, pid, name="client", *, client_id=None, percent=0, memory_kib=0, fd=5,
                   cgroup="/", fdinfo=None, node=None, gpu=0):
        """A process with the GPU open. It gets `percent` of the jobs, or the text `fdinfo`."""
        truth = self.truth(gpu)
        live = (f"@live fdinfo {gpu} {client_id or pid} {percent} {memory_kib} "
                f"{truth.geometry_job_ns} {truth.fragment_job_ns}\n")
        self.write(f"/proc/{pid}/comm", os.fsencode(name) + b"\n")
        self.write(f"/proc/{pid}/cgroup", f"0::{cgroup}\n")
        self.write(f"/proc/{pid}/fdinfo/{fd}", live if fdinfo is None else fdinfo)
        self.path(f"/proc/{pid}/fd").mkdir(exist_ok=True)
        self.path(f"/proc/{pid}/fd/{fd}").symlink_to(
            node or f"/dev/dri/renderD{truth.render_minor}")
        # As on a real system, opening the node is what announces the client.
        self.path(f"/dev/dri/renderD{truth.render_minor}").read_bytes()

    def remove_client(self, pid):
        """As in /proc, a file of the process that is still open gives nothing more."""
        for path in self.path(f"/proc/{pid}/fdinfo").iterdir():
            self.write(path, "")
        shutil.rmtree(self.path(f"/proc/{pid}"))
