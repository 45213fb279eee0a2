"""JSON lines: exact sums, what the lines say, and what is selected."""

import signal

import pytest

from harness import MALI_BOARDS, json_lines
from recordings import assert_exact, intervals, start_exporter, sums, whole_lines, written_fields

RING_RECORDS = 1024  # no ring holds more of all the counters


def record(board, *flags):
    result = board.run("gpuring-exporter", "--format", "json", "--duration", "30ms", *flags)
    assert result.returncode == 0, result.stderr
    return json_lines(result.stdout), result.stderr


@pytest.mark.parametrize("name", MALI_BOARDS)
def test_sums_equal_the_models_even_after_laps(make_board, name):
    board = make_board(f"{name},run=off")
    board.start_sampler()
    flags = ("--counters", "*", "--period", "200us")
    stopped = start_exporter(board, *flags)
    stopped.send_signal(signal.SIGSTOP)
    awake = board.start("gpuring-exporter", "--format", "json", "--counters", "*,*.*")
    awake.wait_for(lambda: awake.lines("gpu"))

    truth = board.play(frames=5)
    board.wait_samples(3 * RING_RECORDS)
    assert stopped.stop() == 0 and awake.stop() == 0

    lapped = whole_lines(stopped.path)
    assert max(line.get("lost_records", 0) for line in lapped) > RING_RECORDS
    assert_exact(sums(lapped), truth.counters)
    assert_exact(sums(awake.lines()), truth.counters)
    assert_exact(sums(awake.lines(), "cores"), truth.cores)


def test_two_gpus_keep_their_own_sums(make_board):
    board = make_board("mt8395+h6,run=off")
    board.start_sampler()
    exporter = start_exporter(board, "--counters", "*")
    truths = {truth.sysfs.rpartition("/")[2]: truth
              for truth in (board.play(frames=3, gpu=0), board.play(frames=6, gpu=1))}
    assert exporter.stop() == 0
    lines = whole_lines(exporter.path)
    assert [line["type"] for line in lines[:3]] == ["header", "gpu", "gpu"]
    for described in lines[1:3]:
        assert_exact(sums(lines, gpu=described["gpu"]), truths[described["device"]].counters)


def test_a_recording_describes_all_that_it_holds(board, sampler):
    lines, log = record(board)
    fields = written_fields(lines)
    assert lines[0]["format"] == 1
    assert (lines[1]["driver"], lines[1]["model"]) == ("panfrost", "Mali-G52")
    assert lines[1]["simulated"] and log.count("simulated") == 1
    assert lines[1]["feeds"]["counters"]["period_ns"] == 10_000_000
    assert lines[1]["feeds"]["processes"]["period_ns"] == 100_000_000
    assert "period_ns" not in lines[1]["feeds"]["cores"]
    assert {line["type"] for line in lines[2:]} == {"sample", "process", "cgroup"}
    for line in lines[2:]:
        assert {(line.get("feed", "processes"), name) for name in line["values"]} <= set(fields)
    assert intervals(lines, "device")[0]["values"]["governor"] == "simple_ondemand"


def test_every_metric_follows_from_the_recorded_inputs(board, sampler):
    lines, _ = record(board, "--period", "20ms")
    fields = {name: field for (feed, name), field in written_fields(lines).items()
              if feed == "counters"}
    constants = {name: field["value"] for name, field in fields.items() if "value" in field}
    sample = intervals(lines)[0]
    names = {**constants, **sample["values"], "DT": sample["dur_ns"] / 1e9}
    metrics = [name for name in sample["values"] if fields[name]["kind"] == "metric"]
    assert len(metrics) > 30 and fields["GPU_ACTIVE"]["input"]
    for name in metrics:
        highest = 100 if fields[name]["unit"] == "percent" else float("inf")
        expected = min(max(eval(fields[name]["formula"], {}, names), 0), highest)
        assert sample["values"][name] == pytest.approx(expected, rel=1e-6), name


@pytest.mark.parametrize("globs, wanted, unwanted", [
    ("GPU_ACTIVE", ["GPU_ACTIVE"], ["gpu_busy", "clock"]),
    (" clock , JS[01]_JOBS,", ["clock", "JS0_JOBS", "JS1_JOBS"], ["JS2_JOBS", "clock_max"]),
    ("default,JS2_JOBS", ["gpu_busy", "temperature", "JS2_JOBS"], ["JS2_TASKS"]),
    ("*", ["gpu_busy", "clock", "JS2_TASKS"], ["FRAG_ACTIVE.core0"]),
    ("*.core*", ["FRAG_ACTIVE.core0"], ["FRAG_ACTIVE", "L2_ANY_LOOKUP.slice0"]),
])
def test_globs_select(board, sampler, globs, wanted, unwanted):
    names = {name for _, name in written_fields(record(board, "--counters", globs)[0])}
    assert names >= set(wanted) and not names & set(unwanted)


def test_a_period_that_is_not_granted_is_said(board, sampler):
    assert "counters come every 100us" in record(board, "--period", "1us")[1]
    assert "come every" not in record(board, "--period", "1ms")[1]


def test_device_fields_leave_the_counters_off(board, sampler):
    enables = board.truth().enables
    assert intervals(record(board, "--counters", "clock,temperature")[0], "device")
    assert board.truth().enables == enables


def test_intrusive_counters_wait_to_be_asked_for(make_board):
    board = make_board("sdm845")
    board.start_sampler()
    lines, log = record(board)
    assert not [line for line in lines if line.get("feed") == "counters"]
    assert log.count("leaving out its counters") == 1
    lines, log = record(board, "--counters", "gpu_busy")
    assert intervals(lines) and log.count("disturbs") == 1


def test_an_unlisted_countable_is_recorded_or_refused_by_name(make_board):
    board = make_board("sm8550")
    board.start_sampler()
    name = "PERF_CP_MODE_SWITCH"
    assert ("counters", name) not in written_fields(record(board, "--counters", "*")[0])
    assert name in intervals(record(board, "--counters", name)[0])[0]["values"]
    result = board.run("gpuring-exporter", "--format", "json", "--counters", "PERF_CP_NO_SUCH")
    assert result.returncode == 2 and result.stderr.count("\n") == 1
    assert "PERF_CP_NO_SUCH" in result.stderr


def test_hostile_process_names_stay_text(board):
    names = {9001: b'a"b\\c\nd\xff', 9002: b"\x1b[2J\xe2\x80\xa8\x7f", 9003: "é漢".encode()}
    for pid, name in names.items():
        board.add_client(pid, name, percent=5, cgroup='/a"\\\tb')
    board.start_sampler()
    exporter = start_exporter(board, "--counters", "engine_busy")
    exporter.wait_for(lambda: json_lines(exporter.path, "process"))
    assert exporter.stop() == 0
    rows = {line["pid"]: line for line in whole_lines(exporter.path) if line["type"] == "process"}
    for pid, name in names.items():
        assert rows[pid]["name"] == name.decode(errors="replace")
        assert rows[pid]["cgroup"] == '/a"\\\tb'
    assert exporter.path.read_text().replace("\n", "").isprintable()


def test_a_start_in_a_gap_is_said_once_and_recovers(make_board):
    board = make_board("rk3568,taken=on")
    board.start_sampler()
    exporter = start_exporter(board, "--counters", "gpu_busy")
    board.set(taken=False)
    exporter.wait_for(lambda: json_lines(exporter.path, "sample"))
    assert exporter.stop() == 0
    first = intervals(whole_lines(exporter.path))[0]
    assert first["type"] == "gap" and "taken" in first["cause"] and "values" not in first
    assert exporter.log.count("start with a gap") == 1


def test_a_sampler_restart_is_a_gap(board, sampler):
    exporter = board.start("gpuring-exporter", "--format", "json")
    exporter.wait_for(lambda: exporter.lines("process"))
    sampler.destroy()
    exporter.wait_for(lambda: "gap" in exporter.log)
    board.start_sampler()
    exporter.wait_for(lambda: "the sampler is back" in exporter.log)
    board.wait_samples()
    assert exporter.stop() == 0
    for feed in ("counters", "device"):
        found = intervals(exporter.lines(), feed)
        assert "sampler-restart" in [line.get("cause") for line in found]
        assert found[-1]["type"] == "sample"
    assert exporter.log.count("gap") == 1
