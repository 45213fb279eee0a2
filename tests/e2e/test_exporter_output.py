"""gpuring-exporter when its output stalls, fills up or closes, and when it is told to stop."""

import contextlib
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from harness import json_lines, program
from recordings import assert_exact, intervals, start_exporter, sums, whole_lines
from traces import Trace

FAST = ("--counters", "*", "--period", "1ms")
WRITERS = pytest.mark.parametrize("under", [(), (program("without_io_uring"),)],
                                  ids=["io_uring", "denied"])
IDLE = pytest.mark.parametrize("board", ["rk3568,run=off"], indirect=True)


def kib(process, key):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition(key + ":")[2].split()[0])


def privileged(*command):
    try:
        subprocess.run(command, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"{command[0]} is missing or needs a privilege")


@contextlib.contextmanager
def mounted(folder, *arguments):
    folder.mkdir()
    privileged("mount", *arguments, folder)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextlib.contextmanager
def frozen(folder):
    privileged("fsfreeze", "--freeze", folder)
    try:
        yield
    finally:
        subprocess.run(["fsfreeze", "--unfreeze", folder], check=True)


def check_valid(path, format):
    if format == "json":
        assert intervals(whole_lines(path))
    else:
        assert Trace(path).sample_times()


@IDLE
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_with_a_last_sample(board, sampler, number):
    exporter = start_exporter(board, "--counters", "*", "--period", "1h")
    board.set(frames=3)
    board.wait(lambda truth: not truth.working)
    assert exporter.stop(number) == 0
    assert_exact(sums(whole_lines(exporter.path)), board.truth().counters)


@IDLE
def test_without_io_uring_the_file_is_the_same(board, sampler):
    exporter = start_exporter(board, *FAST, under=[program("without_io_uring")])
    truth = board.play(frames=5)
    assert "[io_uring]" not in " ".join(map(os.readlink,
                                            Path(f"/proc/{exporter.pid}/fd").iterdir()))
    assert exporter.stop() == 0
    assert_exact(sums(whole_lines(exporter.path)), truth.counters)


@IDLE
@WRITERS
def test_stalled_storage_does_not_stall_reading(board, sampler, tmp_path, under):
    image = tmp_path / "image"
    privileged("mkfs.ext4", "-q", image, "128M")
    with mounted(tmp_path / "card", "-o", "loop", image) as card:
        exporter = start_exporter(board, *FAST, path=card / "a.jsonl", under=under)
        with frozen(card):
            truth = board.play(frames=5)
            stalled_at, before = exporter.path.stat().st_size, kib(exporter, "RssAnon")
            # Only an exporter that still reads the ring can pile up several laps of it.
            exporter.wait_for(lambda: kib(exporter, "RssAnon") > before + 4096, "a backlog")
            assert exporter.path.stat().st_size == stalled_at
        assert exporter.stop() == 0
        assert_exact(sums(whole_lines(exporter.path)), truth.counters)


@IDLE
def test_a_stalled_pipe_costs_bounded_memory_and_no_count(board, sampler):
    exporter = board.start("gpuring-exporter", "--format", "json", "--counters", "*,*.*",
                           "--period", "200us", stdout=subprocess.PIPE)
    text = exporter.stdout.readline()
    before = kib(exporter, "RssAnon")
    exporter.wait_for(lambda: "not keeping up" in exporter.log, "a full backlog")
    truth = board.play(frames=5)
    board.wait_samples(2000)
    assert kib(exporter, "RssAnon") - before < 24 << 10
    exporter.terminate()
    lines = json_lines((text + exporter.stdout.read()).decode())
    assert exporter.wait() == 0
    assert_exact(sums(lines), truth.counters)


def test_a_second_signal_gives_up_on_a_stalled_pipe(board, sampler):
    exporter = board.start("gpuring-exporter", "--format", "json", *FAST, stdout=subprocess.PIPE)
    exporter.stdout.readline()
    board.wait_samples(100)
    exporter.terminate()
    exporter.wait_for(lambda: "another signal" in exporter.log)
    assert exporter.stop() == -signal.SIGTERM


@WRITERS
@pytest.mark.parametrize("format", ["json", "perfetto"])
def test_a_full_disk_leaves_a_valid_file(board, sampler, tmp_path, format, under):
    with mounted(tmp_path / "small", "-t", "tmpfs", "-o", "size=128k", "tmpfs") as folder:
        result = board.run(*under, program("gpuring-exporter"), "--format", format, *FAST,
                           "--output", folder / "a")
        assert result.returncode == 1 and "No space left" in result.stderr
        assert (folder / "a").stat().st_size > 112 << 10
        check_valid(folder / "a", format)


@pytest.mark.parametrize("format", ["json", "perfetto"])
def test_a_size_limit_on_standard_output_leaves_a_valid_file(board, sampler, format):
    limit = (100_000, 100_000)
    exporter = board.start("gpuring-exporter", "--format", format, *FAST,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert exporter.wait(30) == 1 and "File too large" in exporter.log
    check_valid(exporter.output_path, format)


@pytest.mark.parametrize("flags, status", [((), 0), (("--duration", "1h"), 1)])
def test_a_closed_pipe_fails_only_a_recording_of_set_length(board, sampler, flags, status):
    exporter = board.start("gpuring-exporter", "--format", "json", *flags, stdout=subprocess.PIPE)
    assert b"header" in exporter.stdout.readline()
    exporter.stdout.close()
    assert exporter.wait(30) == status
    assert ("closed" in exporter.log) == bool(status)


def test_a_recording_is_overwritten_only_by_force(board, sampler, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text("precious" * 100_000)
    command = ("gpuring-exporter", "--format", "json", "--duration", "10ms", "--output")
    result = board.run(*command, path)
    assert result.returncode == 1 and "--force" in result.stderr
    assert board.run(*command, path, "--force", "--counters", "no_such").returncode == 2
    assert path.read_text() == "precious" * 100_000
    assert board.run(*command, path, "--force").returncode == 0
    assert intervals(whole_lines(path))
    assert board.run(*command, "/dev/null").returncode == 0


def test_a_new_recording_is_not_for_everyone(board, sampler):
    assert start_exporter(board, umask=0).path.stat().st_mode & 0o777 == 0o640
