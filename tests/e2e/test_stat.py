"""gpuring stat, and the verdicts that it shares with report."""

import json
import os
import re
import signal
import sys

import pytest

from commands import document, succeed, write_recording
from graphics import preloads_a_system_program
from harness import SOURCE, program, wait_for

CLOCK_VERDICTS = ["not-gpu-bound", "low-clock", "throttled", "unclear"]
VERDICTS = CLOCK_VERDICTS + ["fragment", "geometry", "arithmetic", "texture", "memory"]


def verdicts_of(summary):
    return [verdict["name"] for verdict in summary["gpus"][0]["verdicts"]]


@pytest.mark.parametrize("spec, counters, workloads", [
    ("rk3568", "default", VERDICTS),
    ("rk3399,kernel=6.1", "default", VERDICTS),
    ("mt8395", "default", VERDICTS),
    ("sm8550", "default", VERDICTS),
    ("sdm845", "*", VERDICTS),
    ("msm8996", "*", VERDICTS),
    ("rk3568,taken=on", "default", ["not-gpu-bound", "throttled", "fragment", "unclear"]),
    ("rk3588", "default", CLOCK_VERDICTS),
    ("bcm2711", "default", ["not-gpu-bound", "fragment", "unclear"]),
])
def test_each_workload_gets_its_verdict_and_no_other(board, spec, counters, workloads):
    env = {**os.environ, "GPURING_SOCKET": board.socket}
    runs = {name: board.start("gpuring", "stat", "--json", "-d", "1s", "-c", counters, "--simulate",
                              f"{spec},workload={name}", env=env) for name in workloads}
    assert [stat.wait() for stat in runs.values()] == [0] * len(runs)
    found = {
        name: verdicts_of(json.loads(stat.output_path.read_text())) for name, stat in runs.items()
    }
    assert found == {name: [name] for name in workloads}


@pytest.mark.parametrize("samples, names, words", [
    ([{"gpu_busy": 99, "ext_write_stall": 20}], ["memory"], "ext_write_stall is 20.0%"),
    ([{"gpu_busy": 99, "ext_write_stall": 19.9, "frag_queue_util": 60}], ["unclear"],
     "no one part"),
    ([{"gpu_busy": 99}], ["unclear"], "only hardware counters"),
    ([{"engine_busy": 55, "engine_a_busy": 55, "engine_b_busy": 45}], ["unclear"], "together"),
    ([{"gpu_busy": 55, "engine_a_busy": 55, "engine_b_busy": 45}], ["not-gpu-bound"], "gpu_busy"),
    ([{"gpu_busy": 80, "throttled": 100}], ["throttled"], "Heat"),
    ([{"gpu_busy": 30, "throttled": 0}, {"gpu_busy": 100, "throttled": 100}],
     ["throttled"], "saturated is 50.0%"),
    ([{"gpu_busy": 99, "vertex_stall": 41}], ["geometry"], "vertex_stall"),
    ([{"gpu_busy": 99, "throttled": 50, "mem_stall": 30}], ["throttled", "memory"], "Heat"),
    ([{"gpu_busy": 20, "throttled": 50, "mem_stall": 30}], ["not-gpu-bound"], "below 70%"),
    ([{"engine_busy": 95, "engine_fragment_busy": 95}], ["fragment"], "engine_busy is 95.0%"),
    ([{"engine_busy": 95, "engine_fragment_busy": 90, "engine_vertex_tiler_busy": 95}],
     ["geometry"], "Vertex"),
    ([{"engine_busy": 95, "engine_bin_busy": 95, "engine_render_busy": 40}],
     ["geometry"], "Vertex"),
    ([{"engine_busy": 95}], ["unclear"], "only hardware counters"),
    ([{"gpu_busy": 0}, {"gpu_busy": 100}], ["unclear"], "part of the run"),
    ([{"gpu_busy": 78}], ["unclear"], "neither idle nor full"),
    ([{"temperature": 50}], ["unclear"], "Neither gpu_busy nor engine_busy"),
])
def test_the_rules_that_no_workload_reaches(run, tmp_path, samples, names, words):
    path = write_recording(tmp_path / "a.jsonl", *samples)
    assert verdicts_of(document(run("gpuring", "report", "--json", path))["recordings"][0]) == names
    assert words in run("gpuring", "report", path).stdout


@pytest.mark.parametrize("cause, name", [("suspend", "not-gpu-bound"), ("taken", "unclear")])
def test_a_long_gap_costs_the_verdict_unless_the_system_slept(run, tmp_path, cause, name):
    path = write_recording(tmp_path / "a.jsonl", {"gpu_busy": 10})
    gap = {"type": "gap", "gpu": 0, "ts_ns": 9 * 10**9, "dur_ns": 8 * 10**9, "cause": cause}
    path.write_text(path.read_text() + json.dumps(gap) + "\n")
    summary = document(run("gpuring", "report", "--json", path))["recordings"][0]
    assert verdicts_of(summary) == [name]


def test_every_condition_is_documented():
    manual = (SOURCE / "docs/verdicts.md").read_text()
    conditions = re.findall(r'(REACHES|UNDER)\("(\w+)", (\d+)\)',
                            (SOURCE / "cli/summary/rules.c").read_text())
    assert len(conditions) > 20
    for comparison, name, threshold in conditions:
        assert f"`{name}` {'<' if comparison == 'UNDER' else '≥'} {threshold}" in manual


@pytest.mark.parametrize("board", ["mt8395,run=off"], indirect=True)
def test_totals_are_exact_and_metrics_are_ratios_of_sums(board, sampler, tmp_path):
    stat = board.start("gpuring", "stat", "--json", "-c", "*", "-o", tmp_path / "summary")
    wait_for((tmp_path / "summary").exists)
    truth = board.play(frames=15)
    assert stat.stop(signal.SIGINT) == 0

    gpu = json.loads((tmp_path / "summary").read_text())["gpus"][0]
    values, measured_ns = gpu["values"], gpu["feeds"]["counters"]["measured_ns"]
    assert {name: values[name] for name in truth.counters} == truth.counters
    assert values["ext_read_bw"] == pytest.approx(truth.read_bytes * 1e9 / measured_ns)
    assert values["gpu_busy"] == pytest.approx(100 * truth.sampled_busy_ns / measured_ns, rel=0.001)
    assert [process["name"] for process in gpu["processes"]] == ["game", "weston"]


def test_the_summary_leaves_standard_output_to_the_command(run):
    result = succeed(run("gpuring", "stat", "--simulate", "rk3568,workload=texture", "--",
                         "sh", "-c", "echo hello; sleep 0.3"))
    assert result.stdout == "hello\n" and "\033" not in result.stderr
    assert re.search(r"^  GPU_ACTIVE +[\d,]+ cycles", result.stderr, re.M)
    assert "Verdict (simulated): limited by texturing\n  - gpu_busy is " in result.stderr


def test_counters_held_by_another_program_are_a_gap_and_not_an_idle_gpu(run):
    text = succeed(
        run("gpuring", "stat", "--simulate", "rk3568,taken=on,workload=fragment", "-d",
            "1s")).stdout
    assert "went unmeasured" in text and "gpu_busy" not in text
    assert "limited by fragment work\n  - engine_busy is " in text


SPIN = """
import ctypes, threading, time
def spin():
    ctypes.CDLL(None).prctl(15, b"spinner")
    while time.thread_time() < 0.2:
        pass
threading.Thread(target=spin).start()
"""


@pytest.fixture
def perf_event(run):
    result = run("gpuring", "stat", "--simulate", "rk3568", "--threads", "true")
    if result.returncode:
        pytest.skip(result.stderr)


def test_threads_of_a_command_get_their_run_time(run, perf_event):
    summary = document(
        run("gpuring", "stat", "--simulate", "rk3568", "--json", "-o", "-", "--threads",
            sys.executable, "-c", SPIN))
    (spinner,) = [thread for thread in summary["threads"] if thread["name"] == "spinner"]
    assert spinner["tid"] != spinner["pid"] and 0.18e9 < spinner["run_ns"] < summary["dur_ns"]


@pytest.mark.parametrize("flag", ["--pid", "--tid"])
def test_a_running_process_is_followed_until_it_ends(board, sampler, perf_event, tmp_path, flag):
    target = board.start("sh", "-c", f"until [ -e {tmp_path}/summary ]; do :; done")
    succeed(board.run("gpuring", "stat", "--json", "-o", tmp_path / "summary", flag, target.pid))
    assert target.wait() == 0
    assert [thread["tid"] for thread in json.loads((tmp_path / "summary").read_text())["threads"]
            ] == [target.pid]


@preloads_a_system_program
def test_frames_of_an_unmodified_program_come_with_the_counters_over_them(
        run, need, display, tmp_path):
    need("glmark2-es2")
    succeed(
        run("env", f"DISPLAY={display}", program("gpuring"), "stat", "--simulate",
            "rk3568,workload=texture", "--json", "-o", "summary", "--frames", "glmark2-es2", "-b",
            "build:duration=1"))
    (frames,) = json.loads((tmp_path / "summary").read_text())["frames"]
    assert frames["process"] == "glmark2-es2" and frames["count"] >= 3
    assert 0 < frames["dur_ns"]["p50"] <= frames["dur_ns"]["max"] == frames["worst"][0]["dur_ns"]
    assert any(frame["device_wide"][0].get("texture_util", 0) > 70 for frame in frames["worst"])


def test_frames_says_when_there_were_none(run):
    result = run("gpuring", "stat", "--simulate", "rk3568", "--frames", program("gpuring"),
                 "--version")
    assert "no frames were seen" in succeed(result).stderr
