"""What the tests of the gpuring command share."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from harness import PATIENCE_S, SOURCE, program, wait_for

FIXTURE = SOURCE / "tests/cli/format1.jsonl"


def succeed(result):
    assert result.returncode == 0, result.stderr
    return result


def document(result):
    """The object that --json printed."""
    return json.loads(succeed(result).stdout)


def assert_one_line(result, status, *words):
    assert result.returncode == status, result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for word in words:
        assert word in result.stderr


def write_recording(path, *samples, period_ns=10**9, formulas=None):
    """A recording with these values, one dict for each sample, and these metrics."""
    fields = [{"name": name, "unit": "percent"} for name in samples[0]]
    fields += [{"name": name, "unit": "percent", "formula": formula}
               for name, formula in (formulas or {}).items()]
    lines = [{"type": "header", "format": 1},
             {"type": "gpu", "gpu": 0, "driver": "test", "model": "Test", "counters": fields}]
    lines += [{
        "type": "sample", "gpu": 0, "ts_ns": (number + 1) * period_ns, "dur_ns": period_ns,
        "values": values
    } for number, values in enumerate(samples)]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def is_alive(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


class Terminal:
    """A command in a tmux of its own, which stays to show the exit status."""

    def __init__(self, arguments, env, size=(80, 24), **variables):
        self.folder = tempfile.TemporaryDirectory(prefix="gpuring-tmux-")
        self.env = {**os.environ, "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}
        self.env.pop("NO_COLOR", None)
        variables = {"GPURING_SOCKET": env["GPURING_SOCKET"], **variables}
        command = shlex.join(["env", *(f"{name}={value}" for name, value in variables.items()),
                              program("gpuring"), *map(str, arguments)])
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", size[0], "-y", size[1],
                  f"trap : INT; {command}; echo exit=$?; exec sleep {10 * PATIENCE_S}")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        # tmux then ends too. Its own hang-up can leave LeakSanitizer spinning at a program's exit.
        os.killpg(int(self.tmux("display-message", "-p", "#{pane_pid}")), signal.SIGKILL)
        self.folder.cleanup()

    def tmux(self, *arguments):
        return subprocess.run(
            ["tmux", "-u", "-S", f"{self.folder.name}/socket", *map(str, arguments)], env=self.env,
            check=True, capture_output=True, text=True).stdout

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def wait(self, condition):
        """Returns the first screen that holds a text, or meets a condition."""
        holds = condition if callable(condition) else lambda screen: condition in screen
        try:
            return wait_for(lambda: holds(screen := self.screen()) and screen)
        except AssertionError as error:
            raise AssertionError(f"gave up on this screen:\n{self.screen()}") from error
