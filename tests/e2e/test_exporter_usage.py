"""gpuring-exporter's command line, its configuration file, and its life as a service."""

import json
import os
import pty
import re
import socket
from pathlib import Path

import pytest

from harness import PATIENCE_S, SOURCE, json_lines, program
from recordings import start_exporter, written_fields


def assert_one_line(result, status, *words):
    assert (result.returncode, result.stderr.count("\n")) == (status, 1), result.stderr
    assert not result.stdout and all(word in result.stderr for word in words), result.stderr


@pytest.mark.parametrize("flags, words", [
    ("", "give --format"),
    ("--format xml", "json, perfetto, traced or prometheus"),
    ("--format json --perod 1ms", "unknown flag --perod"),
    ("--format json --period", "--period needs a value"),
    ("--format json --period 10", "a number and a unit"),
    ("--format json --period 2000h", "at most 24h"),
    ("--format json --duration -1s", "not a duration"),
    ("--format json --duration 0s", "out of range"),
    ("--format json out.jsonl", "unexpected argument 'out.jsonl'"),
    ("--format json --deflate", "only for --format perfetto"),
    ("--format json -c a -c b", "twice"),
    ("--format traced --period 1ms", "each trace's config"),
    ("--format prometheus --period 1ms", "100ms or more"),
    ("--format prometheus --output -", "a plain file"),
])
def test_wrong_usage_gets_one_line(run, flags, words):
    assert_one_line(run("gpuring-exporter", *flags.split()), 2, words)


@pytest.mark.parametrize("globs, words", [
    ("gpu_busy,gpu_bsuy", "'gpu_bsuy'; did you mean gpu_busy?"),
    ("gpu_active", "did you mean GPU_ACTIVE?"),
    ("NO_SUCH_*", "gpuring list"),
    ("\x1b[2J", "'?[2J'"),
    (",", "empty"),
])
def test_a_wrong_counter_gets_one_line_and_makes_no_file(board, sampler, tmp_path, globs, words):
    assert_one_line(board.run("gpuring-exporter", "-f", "json", "-o", tmp_path / "a", "-c", globs),
                    2, words)
    assert not (tmp_path / "a").exists()


def test_a_missing_socket_gets_its_remedy(run):
    assert_one_line(run("gpuring-exporter", "--format", "json"), 1, "none.sock", "systemctl start")


def test_a_user_outside_the_group_gets_the_remedy(board, sampler, need):
    os.chmod(board.socket, 0)
    without_rights = [need("setpriv"), "--bounding-set=-all"] if os.getuid() == 0 else []
    result = board.run(*without_rights, program("gpuring-exporter"), "--format", "json")
    assert_one_line(result, 1, "permission denied", "usermod -aG gpuring")


def test_a_gpu_without_counters_says_why(make_board):
    board = make_board("rk3588")
    board.start_sampler()
    result = board.run("gpuring-exporter", "-f", "json", "-d", "10ms")
    note = json_lines(result.stdout, "gpu")[0]["feeds"]["counters"]["note"]
    assert note and note in result.stderr
    assert_one_line(board.run("gpuring-exporter", "-f", "json", "-c", "gpu_busy"), 2, note)


def test_no_gpu_is_an_error(make_board):
    board = make_board("rk3568,bound=off")
    board.start_sampler()
    assert_one_line(board.run("gpuring-exporter", "-f", "json"), 1, "no GPU", "gpuring doctor")


def test_no_binary_reaches_a_terminal(board, sampler):
    master, terminal = pty.openpty()
    exporter = board.start("gpuring-exporter", "--format", "perfetto", stdout=terminal)
    assert exporter.wait(PATIENCE_S) == 2 and "--output" in exporter.log
    os.set_blocking(master, False)
    with pytest.raises(BlockingIOError):
        os.read(master, 1)
    os.close(master)
    os.close(terminal)


def test_the_manual_has_every_flag(run):
    flags = set(re.findall(r"--[a-z-]+", run("gpuring-exporter", "--help").stdout))
    manual = (SOURCE / "docs/formats.md").read_text()
    assert len(flags) == 12 and not [flag for flag in flags if flag not in manual]
    assert re.fullmatch(r"gpuring-exporter [\d.]+\n", run("gpuring-exporter", "--version").stdout)


def test_the_file_sets_a_job_and_flags_outrank_it(board, sampler, tmp_path):
    config, output = tmp_path / "config.json", tmp_path / "a.jsonl"
    config.write_text(json.dumps({"format": "json", "output": str(output), "period": "5ms",
                                  "counters": ["GPU_ACTIVE", "JS0_JOBS"]}))
    command = ("gpuring-exporter", "--duration", "10ms", "--config", config)
    result = board.run(*command, "--period", "2ms")
    if "reads no configuration file" in result.stderr:
        pytest.skip("the minimal build has no file")
    assert json_lines(output, "gpu")[0]["feeds"]["counters"]["period_ns"] == 2_000_000
    assert {name for _, name in written_fields(json_lines(output))} == {"GPU_ACTIVE", "JS0_JOBS"}

    config.write_text(json.dumps({"format": "prometheus", "output": str(output), "period": "5s"}))
    lines = json_lines(board.run(*command, "--format", "json").stdout)
    assert lines[1]["feeds"]["counters"]["period_ns"] == 10_000_000

    config.write_text('{\n"perod": "1s"}')
    assert_one_line(board.run(*command), 1, "config.json:2:1", '"period"')


@pytest.mark.parametrize("format", ["json", "prometheus"])
def test_it_is_a_service_without_capabilities(board, sampler, format):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(board.folder / "notify"))
        manager.settimeout(PATIENCE_S)
        exporter = start_exporter(board, format=format, env={
            **board.env, "NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "40000"})
        assert [manager.recv(64) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
    for status in Path(f"/proc/{exporter.pid}/task").glob("*/status"):
        assert re.findall(r"Cap(?:Prm|Eff):\s*(\w+)", status.read_text()) == ["0" * 16] * 2
    assert exporter.stop() == 0
