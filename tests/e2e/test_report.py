"""gpuring report. The fixture's results are worked out here from its lines."""

import gzip
import json
import re
import subprocess

import pytest

from commands import FIXTURE, assert_one_line, document, succeed, write_recording
from harness import program

MS = 1_000_000
MIB = 1 << 20
CLEAN = FIXTURE.read_bytes()
LINES = CLEAN.splitlines(keepends=True)


@pytest.fixture
def report(run, tmp_path):
    def report_on(content, *arguments):
        (tmp_path / "a.jsonl").write_bytes(content)
        return run("gpuring", "report", "a.jsonl", *arguments)

    return report_on


@pytest.fixture
def summary(report):
    return document(report(CLEAN, "--json"))["recordings"][0]


def test_metrics_are_ratios_of_sums_over_the_measured_time(summary):
    gpu = summary["gpus"][0]
    assert summary["dur_ns"] == 80 * MS
    assert (gpu["feeds"]["counters"]["measured_ns"],
            gpu["feeds"]["counters"]["unmeasured_ns"]) == (60 * MS, 20 * MS)
    expected = {
        "GPU_ACTIVE": 33_600_000, "gpu_busy": 100 * 42 / 60, "frag_queue_util": 100 * 25.2 / 33.6,
        "ext_read_bw": 6e6 * 16 / 0.06, "engine_busy": 100 * 40 / 80, "temperature":
        (40 * 20 + 60.5 * 60) / 80, "governor": "simple_ondemand"
    }
    assert {name: gpu["values"][name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("loads, saturated", [
    ([10] * 5 + [100], 0), ([100] * 5 + [10] * 6, 100 * 5 / 11),
    ([10] * 5 + [100] * 3, 100 * 3 / 8)])
def test_saturation_is_never_judged_on_a_short_last_window(run, tmp_path, loads, saturated):
    path = write_recording(tmp_path / "a.jsonl", *({"gpu_busy": load} for load in loads),
                           period_ns=100 * MS)
    gpu = document(run("gpuring", "report", "--json", path))["recordings"][0]["gpus"][0]
    assert gpu["values"]["saturated"] == pytest.approx(saturated)


def test_a_process_is_the_sum_of_its_clients(summary):
    assert summary["gpus"][0]["processes"] == [{
        "pid": 700, "name": "game", "engine_busy": pytest.approx(100 * 32 / 80), "memory_peak":
        100 * MIB
    }, {
        "pid": 500, "name": "weston", "engine_busy": pytest.approx(100 * 8 / 80), "memory_peak":
        10 * MIB
    }]


def test_a_process_is_measured_from_its_own_feeds_baseline(report):
    late = CLEAN.replace(b'"feeds":{', b'"feeds":{"processes":{"baseline_ns":10016000000},')
    game = document(report(late, "--json"))["recordings"][0]["gpus"][0]["processes"][0]
    assert game["engine_busy"] == pytest.approx(100 * 32 / (80 - 16))


def test_frames_have_percentiles_and_the_worst_have_counters(summary):
    (frames,) = summary["frames"]
    assert frames["fps"] == 5 / 0.08
    assert frames["dur_ns"] == pytest.approx(
        {"p50": 20 * MS, "p90": 30 * MS, "p99": 30 * MS, "max": 30 * MS}, rel=5e-4)
    assert frames["gpu_ns"]["p50"] == pytest.approx(9 * MS, rel=5e-4)
    # Frame 5 holds a gap, frame 1 comes before its samples, and 2 and 3 are shorter than one.
    assert [(frame["frame"], frame["device_wide"][0].get("gpu_busy"))
            for frame in frames["worst"]] == [(5, None), (1, pytest.approx(60)),
                                              (4, pytest.approx(75)), (2, None), (3, None)]


def test_ipc_is_a_ratio_of_sums(summary):
    assert summary["threads"] == [
        {"pid": 700, "tid": 701, "name": "audio", "run_ns": 10 * MS, "runs": 1, "cycles": 2000,
         "instructions": 1500, "cache_misses": 7, "ipc": 0.75},
        {"pid": 700, "tid": 700, "name": "game", "run_ns": 7 * MS, "runs": 3, "cycles": 10000,
         "instructions": 7500, "ipc": 0.75}]
    assert summary["tracepoints"] == [
        {"pid": 700, "name": "render_pass", "total_ns": 8 * MS, "count": 2, "longest_ns": 5 * MS}]
    assert summary["lost_events"] == {"ring-full": 3}


def test_the_text_gives_the_same_figures(report):
    text = succeed(report(CLEAN)).stdout
    for pattern in (r"Mali-G52 .* simulated", r"20.0 ms went unmeasured \(gpu-reset, suspend\)",
                    r"gpu_busy +70.0 %", r"ext_read_bw +1.60 GB/s",
                    r"GPU_ACTIVE +33,600,000 cycles",
                    r"device-wide, over each frame:\n  gpu_busy +- +60.0% +75.0%", r"3  ring-full"):
        assert re.search(pattern, text), pattern


def reformat(content, **options):
    return "".join(json.dumps(json.loads(line), **options) + "\n"
                   for line in content.splitlines()).encode()


@pytest.mark.parametrize("content", [
    CLEAN.replace(b"\n", b"\r\n"),
    b"\n" + CLEAN.replace(b"\n", b"\n \n\n"),
    b"\xef\xbb\xbf" + CLEAN,
    CLEAN.rstrip(),
    CLEAN + bytes(5000),
    reformat(CLEAN, sort_keys=True),
    CLEAN.replace(b'"dur_ns":10000000,', b'"dur_ns":1e+7,"added":[1],'),
], ids="crlf blank-lines bom no-last-newline zeros spaced-and-sorted new-keys".split())
def test_the_way_that_it_was_saved_changes_nothing(report, content):
    def outcome(result):
        return result.returncode, sorted(result.stdout.splitlines()), result.stderr

    assert outcome(report(content)) == outcome(report(CLEAN))


def test_a_file_cut_anywhere_in_a_line_is_read_up_to_the_cut(report):
    whole = b"".join(LINES[:5])
    expected = report(whole).stdout
    for length in range(1, len(LINES[5]) - 1, 5):
        result = report(whole + LINES[5][:length])
        assert_one_line(result, 0, "a.jsonl:6:", "cut off")
        assert result.stdout == expected


@pytest.mark.parametrize("line, words", [
    (LINES[4][:40] + b"\n", "stops short"),
    (b"gpuring: saved\n", "not a JSON object"),
    (LINES[4].rstrip() + LINES[4], "not a line"),
    (LINES[4].replace(b"1600000", b'"many"'), "GPU_ACTIVE must be a number"),
    (LINES[4].replace(b"1600000", b"-1"), "from 0 up"),
    (LINES[4].replace(b"1600000", b"NaN"), "GPU_ACTIVE must be a number"),
    (LINES[4].replace(b"ts_ns", b"time"), '"ts_ns" is missing'),
    (LINES[4].replace(b'"gpu":0', b'"gpu":3'), "GPU 3"),
    (LINES[2], "repeated"),
    (LINES[0], "second recording"),
    (b"[" * (5 * MIB), "limit of 4 MiB"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_damage_is_named_with_its_line(report, line, words):
    result = report(b"".join([*LINES[:4], line, *LINES[5:]]))
    assert_one_line(result, 1, "a.jsonl:5:", words)
    assert not result.stdout


@pytest.mark.parametrize("content, words", [
    (b"", "no samples"), (b"".join(LINES[:2]), "no samples"), (b"".join(LINES[1:]), "header"),
    (gzip.compress(CLEAN), "zcat"), (CLEAN.decode().encode("utf-16"), "iconv"),
    (CLEAN.replace(b'"format":1', b'"format":2'), "upgrade"),
    (CLEAN.replace(b"\n", b"\r"), "CR alone"), (b"[" + b",".join(LINES) + b"]", "jq -c"),
    (json.dumps(json.loads(LINES[0]), indent=2).encode(), "spread over lines"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_is_no_recording_is_refused_with_a_remedy(report, content, words):
    assert_one_line(report(content), 1, words)


def test_a_perfetto_trace_is_recognised(run):
    succeed(run("gpuring", "record", "--simulate", "rk3568", "-d", "50ms", "-o", "a.pftrace"))
    assert_one_line(run("gpuring", "report", "a.pftrace"), 1, "Perfetto trace")


def test_a_missing_line_is_unmeasured_time(report):
    result = report(b"".join(LINES[:4] + LINES[5:]), "--json")
    assert "10ms is missing" in result.stderr
    assert document(result)["recordings"][0]["gpus"][0]["values"]["gpu_busy"] == pytest.approx(
        100 * 40 / 50)


def test_names_from_other_programs_stay_text(report):
    content = CLEAN.replace(b"game", rb"a\u001b[2J\n\"b").replace(b"Mali", rb"\u0007")
    assert not re.search("[\a\033]", succeed(report(content)).stdout)
    assert document(report(content,
                           "--json"))["recordings"][0]["frames"][0]["process"] == 'a\033[2J\n"b'


def test_two_recordings_are_compared(report, tmp_path):
    (tmp_path / "b.jsonl").write_bytes(CLEAN.replace(b'"BUSY_NS":2000000', b'"BUSY_NS":8000000'))
    text = succeed(report(CLEAN, "b.jsonl")).stdout
    assert re.search(r"Load, clock and heat +A +B +change\n +gpu_busy +70.0% +80.0% +\+14.3%",
                     text)
    assert re.search(r"frame_p99 +30.0 ms +30.0 ms +0.0%", text)


def test_a_comparison_keeps_its_columns_under_long_units(run):
    succeed(run("gpuring", "record", "--simulate", "sm8550", "-d", "100ms", "-o", "a.jsonl"))
    text = succeed(run("gpuring", "report", "a.jsonl", "a.jsonl")).stdout
    assert "alu_per_fragment" in text
    assert {len(line) for line in text.splitlines() if line.startswith("  ")} == {80}


@pytest.mark.parametrize("test, status", [
    ("gpu_busy>+5%", 1),
    ("gpu_busy>+10%", 0),
    ("gpu_busy>=+10%", 1),
    ("gpu_busy>+5", 0),
    ("gpu_busy > +3", 1),
    ("gpu_busy<-5%", 0),
    ("gpu_busy>43%", 1),
    ("gpu_busy<43", 0),
    ("alu_util>+5%", 1),
    ("gpu_bussy>+5%", 2),
    ("gpu_busy>5ms", 2),
    ("gpu_busy", 2),
    ("gpu_busy>+5x", 2),
])
def test_fail_if_sets_the_status(run, tmp_path, test, status):
    before = write_recording(tmp_path / "a.jsonl", {"gpu_busy": 40, "alu_util": 10})
    after = write_recording(tmp_path / "b.jsonl", {"gpu_busy": 44})
    result = run("gpuring", "report", before, after, "--fail-if", test)
    assert result.returncode == status
    assert ["passed", "FAILED", "--fail-if: "][status] in result.stdout + result.stderr


def test_fail_if_on_one_recording_takes_limits_but_no_change(report):
    assert report(CLEAN, "--fail-if", "frame_p99>31ms", "--fail-if",
                  "ext_read_bw>2GB/s").returncode == 0
    assert report(CLEAN, "--fail-if", "frame_p99>29ms", "--fail-if", "fps<60").returncode == 1
    assert_one_line(report(CLEAN, "--fail-if", "fps<-3%"), 2, "two recordings")


def test_a_check_names_its_gpu(report):
    checks = document(report(CLEAN, "--json", "--fail-if", "gpu_busy>90", "--fail-if", "fps<1"))
    assert [(check.get("gpu"), check["failed"]) for check in checks["checks"]] == [
        (0, False), (None, False)]


def test_standard_input_holds_one_recording(run):
    assert_one_line(run("gpuring", "report", "-", "-"), 2, "only one recording")


def test_fail_if_refuses_a_limit_that_lacks_its_unit(report):
    for test, words in (("frame_p99>31", "31ms"), ("ext_read_bw<2", "2MB/s")):
        assert_one_line(report(CLEAN, "--fail-if", test), 2, words)
    assert report(CLEAN, "--fail-if", "frame_p99>31000000").returncode == 0


def test_fail_if_refuses_a_state(report):
    assert_one_line(report(CLEAN, "--fail-if", "governor>1"), 2, "not a number")


def test_fail_if_does_not_pass_on_a_value_that_missed_most_of_the_run(run, tmp_path):
    path = write_recording(tmp_path / "a.jsonl", {"gpu_busy": 10})
    gap = {"type": "gap", "gpu": 0, "ts_ns": 9000 * MS, "dur_ns": 8000 * MS, "cause": "taken"}
    path.write_text(path.read_text() + json.dumps(gap) + "\n")
    result = run("gpuring", "report", path, "--fail-if", "gpu_busy>50")
    assert result.returncode == 1 and "unknown for most" in result.stdout


@pytest.mark.parametrize("known_count, status", [(1, 1), (2, 0)])
@pytest.mark.parametrize("name", ["temperature", "engine_busy"])
def test_nor_on_one_that_was_absent_from_most_samples(run, tmp_path, name, known_count, status):
    samples = [{"temperature": 40, "ENGINE_NS": 400 * MS}] * known_count
    samples += [{}] * (3 - known_count)
    path = write_recording(tmp_path / "a.jsonl", *samples,
                           formulas={"engine_busy": "ENGINE_NS / 10000000 / DT"})
    result = run("gpuring", "report", path, "--fail-if", f"{name}>50")
    assert result.returncode == status
    assert f"{name} is {'unknown for most' if status else '40.0%'}" in result.stdout


def test_memory_does_not_grow_with_the_recording():
    def peak_kib(reader):
        with open(f"/proc/{reader.pid}/status") as status:
            return int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])

    def feed(reader, first, last):
        for number in range(first, last):
            reader.stdin.write(
                re.sub(rb'(?<="ts_ns":)\d+', b"%d" % (number * 10 * MS), LINES[2] + LINES[3]))
        reader.stdin.flush()

    with subprocess.Popen([program("gpuring"), "report", "--json", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as reader:
        reader.stdin.write(b"".join(LINES[:2]))
        feed(reader, 2, 30_000)
        early = peak_kib(reader)
        feed(reader, 30_000, 100_002)
        assert peak_kib(reader) - early < 256
        output, _ = reader.communicate()
    assert json.loads(output)["recordings"][0]["frames"][0]["count"] == 100_000
