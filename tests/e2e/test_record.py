"""gpuring record."""

import json
import re
import signal
import subprocess

import pytest

from commands import Terminal, assert_one_line, document, succeed
from harness import json_lines, wait_for
from traces import Trace, assert_sums


@pytest.mark.parametrize("board", ["mt8395,run=off", "rk3399,run=off,kernel=6.1"], indirect=True)
def test_both_formats_hold_exactly_what_the_gpu_counted(board, sampler, tmp_path):
    paths = [tmp_path / "a.jsonl", tmp_path / "a.pftrace"]
    records = [board.start("gpuring", "record", "-c", "*", "-o", path) for path in paths]
    wait_for(lambda: all(path.exists() for path in paths))
    truth = board.play(frames=10)
    assert [record.stop(signal.SIGINT) for record in records] == [0, 0]

    values = document(board.run("gpuring", "report", "--json",
                                paths[0]))["recordings"][0]["gpus"][0]["values"]
    assert truth.counters["GPU_ACTIVE"] > 0
    assert {name: values[name] for name in truth.counters} == truth.counters
    assert_sums(Trace(paths[1]), truth.counters)
    assert "simulated" in records[0].log and f"gpuring report {paths[0]}" in records[0].log
    assert "ui.perfetto.dev" in records[1].log.splitlines()[-1]


def test_the_default_is_a_dated_trace_with_device_and_process_tracks(run, tmp_path):
    succeed(run("gpuring", "record", "--simulate", "rk3568", "-z", "-d", "250ms"))
    (path,) = tmp_path.glob("gpuring-2*.pftrace")
    assert {"gpu_busy", "temperature"} <= Trace(path).counters().keys()


def test_a_gap_on_two_gpus_is_not_counted_twice(run):
    log = succeed(run("gpuring", "record", "--simulate", "rk3568+rk3399,taken=on", "-d", "1s", "-o",
                      "a.jsonl")).stderr
    unmeasured_s, saved_s = (float(re.search(pattern, log)[1])
                             for pattern in (r"([\d.]+)s went unmeasured", r"saved ([\d.]+)s"))
    assert 1 <= unmeasured_s <= saved_s


def test_a_commands_output_stays_out_of_a_recording_on_standard_output(run):
    result = succeed(run("gpuring", "record", "--simulate", "rk3568", "-o", "-", "echo", "hello"))
    assert json_lines(result.stdout, "sample") and "hello\n" in result.stderr


def test_a_full_disk_is_a_failure_that_waits_for_the_command(run, tmp_path):
    arguments = ("gpuring", "record", "--simulate", "rk3568", "--format", "json", "-o", "/dev/full")
    assert run(*arguments).returncode == 1
    assert run(*arguments, "sh", "-c", "sleep 0.3; touch done").returncode == 125
    assert (tmp_path / "done").exists()


@pytest.mark.parametrize("arguments, status", [((), 0), (("-d", "100s"), 1)])
def test_a_closed_pipe_is_a_failure_only_before_a_set_end(board, sampler, arguments, status):
    record = board.start("gpuring", "record", "-o", "-", *arguments, stdout=subprocess.PIPE)
    record.stdout.readline()
    record.stdout.close()
    assert record.wait() == status


def test_a_reader_that_stops_reading_does_not_make_it_deaf(board, sampler):
    record = board.start("gpuring", "record", "-c", "*", "-o", "-", stdout=subprocess.PIPE)
    board.wait_samples(200)
    record.send_signal(signal.SIGTERM)
    record.wait_for(lambda: "another signal" in record.log)
    assert record.stop() == -signal.SIGTERM


def test_a_terminal_shows_progress_and_ctrl_c_stops_cleanly(board, need, tmp_path):
    need("tmux")
    path = tmp_path / "a.jsonl"
    with Terminal(["record", "--simulate", "rk3568", "-o", path], board.env, (200, 24)) as terminal:
        terminal.wait("[recording a simulation: 1.")
        terminal.press("C-c")
        screen = terminal.wait("exit=")
    assert "exit=0" in screen and "[recording" not in screen and "gpuring report" in screen
    assert json.loads(path.read_text().splitlines()[-1]) and not json_lines(path, "gap")


def test_last_saves_what_happened_before_it_was_started(board, tmp_path):
    board.start_sampler(config={"history": "1m"})
    wait_for(lambda: board.run("gpuring", "record", "--last", "60s", "-fo", tmp_path / "a.jsonl")
             and len(json_lines(tmp_path / "a.jsonl", "sample")) >= 3)
    board.set(temperature=80)
    succeed(board.run("gpuring", "record", "--last", "60s", "-o", tmp_path / "b.jsonl"))
    samples = json_lines(tmp_path / "b.jsonl", "sample")
    assert samples[0]["values"]["temperature"] == 52.5
    assert {sample["feed"] for sample in samples} == {"device"} and not board.truth().enables
    assert "game" in {line["name"] for line in json_lines(tmp_path / "b.jsonl", "process")}


def test_last_without_history_names_the_setting(board, sampler, tmp_path):
    assert_one_line(board.run("gpuring", "record", "--last", "5s", cwd=tmp_path), 1, "history")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("board", ["sdm845"], indirect=True)
@pytest.mark.parametrize("job", [("stat",), ("record", "-o", "-")])
def test_the_submit_path_starts_only_when_asked_and_says_so(board, sampler, job):
    def notices(*arguments):
        log = succeed(board.run("gpuring", *job, "-d", "100ms", *arguments)).stderr
        return [line for line in log.splitlines() if "disturbs" in line]

    (left_out,) = notices()
    assert "--counters" in left_out and not board.truth().jobs
    assert len(notices("-c", "*")) == 1 and board.truth().jobs
