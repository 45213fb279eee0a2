"""Adreno counters on both paths, against the strict msm model."""

import collections
import math
import os
import signal
import statistics
from pathlib import Path

import pytest
from pytest import approx

from reading import MS, Reader, causes, integral, measured, total
from perfetto_tools import Tracing, source

STREAM, SUBMIT = "sdm845,kernel=7.2", "sdm845"
BOTH_PATHS = pytest.mark.parametrize("spec", [STREAM, SUBMIT], ids=["stream", "submit"])
# No work until a test plays frames, and no sleep that would clear the counters.
STILL = "run=off,awake=on"
VERTICES, CLOCK = "PERF_PC_VS_INVOCATIONS", "PERF_CP_ALWAYS_COUNT"


def start(make_board, *spec):
    board = make_board(",".join(spec))
    board.sampler = board.start_sampler()
    return board


def export(board, counters, period="10ms"):
    exporter = board.start("gpuring-exporter", "--format", "json", "--period", period,
                           "--counters", counters)
    exporter.wait_for(lambda: exporter.lines("sample"), "a sample")
    return exporter


def export_briefly(board, *arguments):
    return board.run("gpuring-exporter", "--format", "json", "--duration", "50ms", *arguments)


def play(board, frames):
    board.play(frames)
    return board.wait_samples()


def record_frames(board):
    """The GPU's description, the sums of every counter over some frames, and the truth."""
    exporter = export(board, "*")
    truth = play(board, 5)
    assert exporter.stop() == 0
    sums = collections.Counter()
    for line in exporter.lines("sample"):
        if line["feed"] == "counters":
            sums.update({name: value for name, value in line["values"].items() if name.isupper()})
    return exporter.lines("gpu")[0], sums, truth


@pytest.mark.parametrize("spec, model, streams, countables", [
    (STREAM, "630", True, 47), ("sm8350", "660", True, 47), ("sm8550", "740", True, 62),
    ("sm8850", "840", True, 62), ("msm8996,kernel=7.2", "530", False, 40),
    (SUBMIT, "630", False, 47), ("sc8280xp", "690", False, 47), ("x1e80100", "X1-85", False, 62),
])
def test_sums_are_exact(make_board, spec, model, streams, countables):
    gpu, sums, truth = record_frames(start(make_board, spec, STILL))
    assert gpu["model"] == f"Adreno {model}"
    assert (truth.streams > 0, truth.jobs > 0) == (streams, not streams)
    names = [name for name in sums if "PERF_" in name and name != CLOCK]
    assert len(names) == countables - 1
    assert {name: sums[name] for name in names} == {name: truth.work.get(name, 0) for name in names}
    assert sum(sums[name] > 0 for name in names) > 0.8 * len(names)
    assert sums["BUSY_NS"] == approx(truth.busy_ns, rel=0.001)


def test_the_paths_agree(make_board):
    stream, submit = (record_frames(start(make_board, spec, STILL, "workload=steady"))[1]
                      for spec in (STREAM, SUBMIT))
    del stream[CLOCK], submit[CLOCK]
    assert stream[VERTICES] > 0
    assert stream == approx(submit, rel=0.001)


@pytest.mark.parametrize("spec, period_ns", [("sm8550", MS), ("sm8850", 10 * MS),
                                             ("sm8350", 1000 * MS)])
def test_gpu_busy_is_a_share_of_wall_time_when_the_gpu_sleeps(make_board, spec, period_ns):
    board = start(make_board, spec, "workload=sleepy,run=off")
    reader = Reader(board, period_ns, "gpu_busy")
    board.play(3)
    truth = board.wait(lambda truth: not truth.powered, "the GPU to sleep")
    intervals = reader.finish()
    assert integral(intervals, "gpu_busy") / 100 == approx(truth.busy_ns / 1e9, rel=0.005)
    assert truth.suspends >= 3
    assert sum(each.unmeasured_ns for each in intervals) < MS


def test_no_countable_has_a_value_for_a_time_that_includes_a_wake(make_board):
    board = start(make_board, "sm8550,workload=sleepy,run=off")
    board.wait(lambda truth: not truth.powered, "the GPU to sleep")
    names = (VERTICES, CLOCK, "PERF_RBBM_STATUS_MASKED")
    prompt, lapped = (Reader(board, MS, "gpu_busy", *names) for _ in range(2))
    lapped.process.send_signal(signal.SIGSTOP)
    truth = board.play(2)
    prompt.wait_measured(2000)  # more than the ring holds
    lapped.process.send_signal(signal.SIGCONT)

    def absent(reader):
        """Each pattern of absent countables, over the intervals with work."""
        intervals = reader.finish()
        assert integral(intervals, "gpu_busy") / 100 == approx(truth.busy_ns / 1e9, rel=0.005)
        return {tuple(math.isnan(each.values[name]) for name in names)
                for each in measured(intervals) if each.values["gpu_busy"]}

    assert absent(prompt) == {(True, True, True), (False, False, False)}
    assert absent(lapped) == {(True, True, True)}


def test_a_summary_says_what_the_wakes_left_out(run):
    result = run("gpuring", "stat", "--simulate", "sm8550,workload=sleepy", "--duration", "1s")
    assert "counters: some values were absent for " in result.stdout


def test_a_sleeping_gpu_is_idle_and_stays_asleep(make_board):
    board = start(make_board, "sm8550,workload=idle")
    wakes = board.wait(lambda truth: not truth.powered, "the GPU to sleep").wakes
    reader = Reader(board, MS, "gpu_busy", VERTICES)
    reader.wait_measured(100)
    intervals = reader.finish()
    assert not causes(intervals)
    assert {value for each in intervals for value in each.values.values()} == {0}
    assert board.truth().wakes == wakes


@BOTH_PATHS
def test_work_is_put_at_its_time_on_the_boot_clock(make_board, spec):
    board = start(make_board, spec, STILL, "workload=steady,suspend=3600s")
    reader = Reader(board, MS, VERTICES)
    reader.wait_measured()
    before, after = board.truth(), play(board, 1)
    busy = [each for each in measured(reader.finish()) if each.values[VERTICES]]
    assert before.monotonic_ns < busy[0].ts_ns - before.slept_ns
    assert busy[-1].ts_ns - busy[-1].dur_ns - after.slept_ns < after.monotonic_ns


def test_the_first_interval_after_a_start_or_a_change_has_its_true_length(make_board):
    board = start(make_board, "sm8550", STILL)
    reader = Reader(board, MS, "gpu_clock")
    reader.wait_measured()
    Reader(board, MS, "PERF_RB_Z_PASS").wait_measured()
    clocks = [each.values["gpu_clock"] for each in measured(reader.finish())]
    assert statistics.median(clocks) == approx(board.truth().clock_hz, rel=0.001)
    assert max(clocks) == approx(board.truth().clock_hz, rel=0.02)


def test_records_split_at_the_end_of_the_fifo_lose_nothing(make_board):
    board = start(make_board, "sm8550", STILL)
    reader = Reader(board, MS // 10, VERTICES)
    board.set(run=True)
    board.wait_samples(3000)  # more than the largest FIFO holds
    truth = play(board, 1)
    assert total(reader.finish(), VERTICES) == truth.counters[VERTICES] > 0


def test_a_full_fifo_is_a_gap_and_not_idleness(make_board):
    board = start(make_board, "sm8550", STILL)
    reader = Reader(board, MS // 10, VERTICES)
    board.sampler.send_signal(signal.SIGSTOP)
    board.set(run=True)
    board.wait(lambda truth: truth.failed_samples, "the FIFO to fill")
    board.set(run=False, awake=False)
    board.wait(lambda truth: not truth.powered, "the GPU to sleep")
    board.sampler.send_signal(signal.SIGCONT)
    reader.wait_gap("overflow")
    assert total(reader.finish(), VERTICES) == board.truth().counters[VERTICES] > 0


@pytest.mark.parametrize("spec, fault, cause", [
    (STREAM, {"reset": True}, "gpu-reset"), (SUBMIT, {"reset": True}, "gpu-reset"),
    (SUBMIT, {"lose_job": True}, "gpu-reset"), (SUBMIT, {"hang": True}, "gpu-reset"),
    (STREAM, {"fail": "EIO"}, "error"),
    (STREAM, {"suspend": "60s"}, "suspend"), (SUBMIT, {"suspend": "60s"}, "suspend"),
])
def test_a_fault_is_a_gap_and_counting_resumes(make_board, spec, fault, cause):
    board = start(make_board, spec, STILL)
    reader = Reader(board, 10 * MS, VERTICES)
    play(board, 2)
    board.set(**fault)
    reader.wait_gap(cause)
    reader.wait_measured()
    truth = play(board, 2)
    assert total(reader.finish(), VERTICES) == truth.work[VERTICES] > 0


@pytest.mark.parametrize("trouble, remedy, cause, words", [
    ("taken=on", {"taken": False}, "taken", "holds the counter stream"),
    ("reserve=24", {"reserve": 0}, "taken", "reserved the counter slots"),
    ("fail_start=EPERM,times=1000", {"times": 0}, "denied", "CAP_PERFMON"),
    ("fail_start=EINVAL,times=1000", {"times": 0}, "error", "Linux 6.1 or later"),
])
def test_the_stream_waits_until_it_may_run(make_board, trouble, remedy, cause, words):
    board = start(make_board, STREAM, STILL, trouble)
    reader = Reader(board, 10 * MS, VERTICES)
    reader.wait_gap(cause)
    assert words in board.sampler.log
    board.set(**remedy)
    reader.wait_measured()
    truth = play(board, 2)
    assert total(reader.finish(), VERTICES) == truth.work[VERTICES] > 0


def test_taken_slots_cost_the_least_useful_metrics(make_board):
    board = start(make_board, STREAM, "workload=fragment,group=SP,reserve=20")
    exporter = export(board, "gpu_busy,shader_busy,icache_miss,vertex_rate")
    exporter.wait_for(lambda: len(exporter.lines("sample")) > 10)
    assert {name for line in exporter.lines("sample") for name in line["values"]
            if name.islower()} == {"gpu_busy", "shader_busy", "vertex_rate"}
    assert "reserved counter slots" in exporter.log
    refused = export_briefly(board, "--counters", "PERF_SP_STALL_CYCLES_UCHE")
    assert "group SP is full" in refused.stderr

    board.set(reserve=0)
    exporter.wait_for(lambda: "icache_miss" in exporter.lines("sample")[-1]["values"], "the retry")


@pytest.mark.parametrize("spec, name", [
    (STREAM, "PERF_RB_Z_PASS"), (SUBMIT, "RB.PERF_RB_Z_PASS"), ("sm8550", "BV_SP.PERF_SP_PIXELS"),
    ("x1e80100", "BV_SP.PERF_SP_PIXELS")])
def test_an_added_countable_is_a_short_gap_to_others(make_board, spec, name):
    board = start(make_board, spec, STILL)
    first = Reader(board, 10 * MS, VERTICES)
    before = play(board, 2)
    second = Reader(board, 10 * MS, name)
    after = play(board, 2)
    name_in_model = name.removeprefix("RB.")
    assert (total(second.finish(), name) ==
            after.work[name_in_model] - before.work[name_in_model] > 0)
    first.wait_measured()
    intervals = first.finish()
    assert [each.cause for each in intervals if each.unmeasured_ns] == ["reconfigured"]
    assert total(intervals, VERTICES) == after.work[VERTICES]


def test_a_countable_is_shared_and_coming_back_to_it_costs_no_gap(make_board):
    board = start(make_board, STREAM, STILL)
    steady = Reader(board, 10 * MS, VERTICES)
    for _ in range(2):
        visitors = [Reader(board, 10 * MS, "PERF_RB_Z_PASS") for _ in range(2)]
        before, after = board.truth(), play(board, 2)
        passed = after.work["PERF_RB_Z_PASS"] - before.work["PERF_RB_Z_PASS"]
        assert [total(each.finish(), "PERF_RB_Z_PASS") for each in visitors] == [passed] * 2
    assert passed > 0
    assert [each.cause for each in steady.finish() if each.unmeasured_ns] == ["reconfigured"]


def test_the_stream_follows_the_fastest_reader(make_board):
    board = start(make_board, STREAM, STILL)
    slow = Reader(board, 1000 * MS, VERTICES)
    assert board.truth().stream_period_ns == 10 * MS
    fast = Reader(board, MS, VERTICES)
    assert board.truth().stream_period_ns == MS
    truth = play(board, 2)
    assert total(fast.finish(), VERTICES) == truth.work[VERTICES] > 0
    board.wait(lambda truth: truth.stream_period_ns == 10 * MS, "the slower period")
    assert total(slow.finish(), VERTICES) == truth.work[VERTICES]


@BOTH_PATHS
def test_counting_resumes_after_the_driver_is_bound_again(make_board, spec):
    board = start(make_board, spec, STILL)
    reader = Reader(board, 10 * MS, VERTICES)
    board.set(bound=False)
    reader.wait_gap("unplugged")
    board.set(bound=True, awake=True)
    reader.wait_measured()
    truth = play(board, 2)
    assert total(reader.finish(), VERTICES) == truth.work[VERTICES] > 0


@BOTH_PATHS
@pytest.mark.skipif(os.geteuid() != 0, reason="the keeper needs real capabilities")
def test_only_the_keeper_needs_a_capability(make_board, spec):
    board = start(make_board, spec, STILL, "capabilities=on")
    Reader(board, 10 * MS, VERTICES).wait_measured()
    assert "CapPrm:\t0000000000000000" in Path(f"/proc/{board.sampler.pid}/status").read_text()


def test_changes_are_rate_limited(make_board):
    board = start(make_board, STREAM, STILL)
    steady = Reader(board, MS, VERTICES)
    for name in "Z_PASS Z_FAIL S_FAIL Z_READ Z_WRITE C_READ C_WRITE TOTAL_PASS".split():
        last = Reader(board, MS, f"PERF_RB_{name}")
    last.wait_until(lambda intervals: any(each.values["PERF_RB_TOTAL_PASS"] == 0
                                          for each in intervals), "the last countable")
    gaps = [each.ts_ns for each in steady.finish() if each.cause == "reconfigured"]
    assert gaps and all(later - earlier >= 250 * MS for earlier, later in zip(gaps, gaps[1:]))


@pytest.mark.parametrize("spec, counters, words", [
    (STREAM, "PERF_TSE_BUSY_CYCLES", "group TSE is full"),
    (SUBMIT, "PERF_VSC_BUSY_CYCLES,PERF_VSC_WORKING_CYCLES,PERF_VSC_EOT_NUM", "group VSC is full"),
    ("x1e80100", "BV_TSE.PERF_TSE_BUSY_CYCLES", "group BV_TSE is full"),
    (STREAM, "PERF_SP_NONESUCH", "no counter named PERF_SP_NONESUCH"),
])
def test_a_countable_that_cannot_be_had_is_refused(make_board, spec, counters, words):
    board = start(make_board, spec)
    result = export_briefly(board, "--counters", counters)
    assert result.returncode != 0 and words in result.stderr
    assert board.truth().streams + board.truth().jobs == 0


def test_the_submit_path_runs_only_when_asked_for(make_board):
    board = start(make_board, SUBMIT)
    by_default = export_briefly(board)
    assert by_default.returncode == 0 and "--counters" in by_default.stderr
    assert board.truth().jobs == 0 and not board.truth().sysprof

    exporter = export(board, "gpu_busy", "1ms")
    feed = exporter.lines("gpu")[0]["feeds"]["counters"]
    assert feed["period_ns"] == 10 * MS and "between jobs" in feed["note"]
    assert board.truth().sysprof
    exporter.stop()
    board.wait(lambda truth: not truth.sysprof, "SYSPROF to be dropped")


@pytest.mark.parametrize("command", [("record", "-o", "run.jsonl"), ("stat",)], ids=lambda c: c[0])
def test_commands_say_in_one_line_that_the_submit_path_is_left_out(run, command):
    result = run("gpuring", *command, "--simulate", SUBMIT, "--duration", "50ms")
    assert result.returncode == 0
    assert len([line for line in result.stderr.splitlines() if "--counters '*'" in line]) == 1


@pytest.mark.parametrize("spec", ["sdm845", "msm8996"], ids=["msm_dpu", "msm_mdp"])
def test_a_node_on_the_display_controller_is_one_gpu_with_its_clients(make_board, spec):
    board = start(make_board, spec)
    exporter = export(board, "gpu_busy,memory_resident")
    exporter.wait_for(lambda: exporter.lines("process"), "a client")
    [gpu] = exporter.lines("gpu")
    assert gpu["driver"] == "msm" and gpu["device"].endswith("00000.gpu")
    assert ("game", 0) in {(line["name"], line["gpu"]) for line in exporter.lines("process")}


def test_a_node_with_no_gpu_behind_it_is_skipped(run):
    result = run("gpuring", "list", "--simulate", "sdm845,firmware=off")
    assert result.returncode == 1 and "no GPU" in result.stderr


@pytest.mark.parametrize("spec, held", [("sm8550", False), ("sm8850", True), ("msm8996", False)])
def test_sysprof_is_held_only_where_it_is_needed(make_board, spec, held):
    board = start(make_board, spec)
    reader = Reader(board, 10 * MS, "gpu_busy")
    assert board.truth().sysprof == held
    reader.finish()
    board.wait(lambda truth: not truth.counting and not truth.sysprof, "everything to be put back")


@pytest.mark.parametrize("chip_id, model, has_core_metrics", [
    (0x06030500, "Adreno 635", True), (0x00be06030500, "Adreno 635", True),
    (0xffff06070000, "Adreno 0x06070000", False)])
def test_chip_ids(make_board, chip_id, model, has_core_metrics):
    exporter = export(start(make_board, STREAM, f"chip_id={chip_id}"), "*")
    [gpu] = exporter.lines("gpu")
    names = {field["name"] for field in gpu["counters"]}
    assert (gpu["driver"], gpu["device"], gpu["model"]) == ("msm", "5000000.gpu", model)
    assert {"gpu_busy", "vertex_rate"} <= names
    assert ("shader_busy" in names) == has_core_metrics


@pytest.mark.parametrize("spec, words", [("sm8850,kernel=6.12", "need Linux 7.2"),
                                         (f"sdm845,chip_id={0x04030002}", "Adreno 0x04030002")])
def test_a_gpu_without_counters_says_why_and_keeps_the_rest(make_board, spec, words):
    result = export_briefly(start(make_board, spec))
    assert result.returncode == 0 and words in result.stderr
    assert '"feed":"device"' in result.stdout


@BOTH_PATHS
def test_a_trace_config_with_no_ids_records_everything(make_board, need, spec):
    need("traced")
    tracing = Tracing(make_board(f"{spec},{STILL}")).start_all()
    recording = tracing.begin(source("gpu.counters.msm"))
    truth = play(tracing.board, 5)
    trace = recording.finish()
    assert trace.sums()[VERTICES] == truth.work[VERTICES] > 0
    assert [trace.specs[number][1].name for number in (0, 1, 16)] == [
        "gpu_clock", "gpu_load", "vertex_rate"]
    assert trace.problems() == {}
