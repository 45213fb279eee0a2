"""Real GLES and Vulkan programs on Mesa's CPU drivers, traced to files and to collectors."""

import collections
import ctypes.util
import os
import re
import sys
import time
from pathlib import Path

import pytest

from graphics import frames_library, preloads_a_system_program, software_env
from harness import BUILD, is_sanitized, json_lines, run_program
from traces import Trace

NO_EGL = 77
SDL_PROGRAM = """
import ctypes
VIDEO, PROFILE, ES, OPENGL = 0x20, 21, 4, 2
sdl = ctypes.CDLL("libSDL2-2.0.so.0")
sdl.SDL_CreateWindow.restype = ctypes.c_void_p
sdl.SDL_Init(VIDEO)
sdl.SDL_GL_SetAttribute(PROFILE, ES)
window = ctypes.c_void_p(sdl.SDL_CreateWindow(b"", 0, 0, 64, 64, OPENGL))
sdl.SDL_GL_CreateContext(window)
for _ in range(10):
    sdl.SDL_GL_SwapWindow(window)
sdl.SDL_Quit()
"""


def example(name):
    path = BUILD / "examples" / name
    return path if path.exists() else pytest.skip(f"{name} needs headers that are not installed")


def lavapipe():
    manifests = list(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    return manifests[0] if manifests else pytest.skip("lavapipe is not installed")


def boottime_ns():
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


def begin_ns(line):
    return line["ts_ns"] - line["dur_ns"]


@pytest.fixture
def trace_to(tmp_path):
    """Runs a program with no collector, and returns its result and the text of its file."""
    def run(name, *command, **variables):
        path = tmp_path / name
        env = software_env(GPURING_EVENTS=tmp_path / "none", GPURING_TRACE_FILE=path, **variables)
        result = run_program(*command, env=env)
        if result.returncode == NO_EGL:
            pytest.skip("no EGL driver is installed")
        assert result.returncode == 0, result.stderr
        return result, path.read_text() if path.exists() else None

    return run


def preload_for_system_programs():
    """They lack the sanitizers' runtime, which must come first."""
    if not is_sanitized():
        return frames_library()
    runtime = run_program("clang-22", f"-print-file-name=libclang_rt.asan-{os.uname().machine}.so")
    return f"{runtime.stdout.strip()}:{frames_library()}"


def test_vulkan_replays_have_their_own_times_in_a_json_file(trace_to):
    before_ns = boottime_ns()
    result, text = trace_to("t.jsonl", example("trace-vulkan"), 6, VK_ICD_FILENAMES=lavapipe())
    header, *slices = json_lines(text)

    assert header["format"] == 1 and result.stderr == ""
    assert [(line["name"], line["submission_id"], line["values"]) for line in slices] == [
        each for n in range(6)
        for each in (("copy", n, {"bytes": 8 << 20}), ("fill", n, {"pattern": n}))]
    times = [time_ns for line in slices for time_ns in (begin_ns(line), line["ts_ns"])]
    assert before_ns < times[0] and times[-1] < boottime_ns()
    assert all(later > earlier - 100_000 for earlier, later in zip(times, times[1:]))
    assert all(line["dur_ns"] > 0 and line["process"] == "trace-vulkan" for line in slices)


def test_a_text_file_follows_the_switches_and_the_formatter(trace_to):
    result, text = trace_to("t.txt", example("trace-vulkan"), 2, VK_ICD_FILENAMES=lavapipe(),
                            VULKAN_TRACEPOINTS="-copy,+barrier,+blti")
    lines = [re.fullmatch(r"\d+\.\d{9} \+\d+ns \d+ vulkan (.*)", line)[1]
             for line in text.splitlines()]
    assert lines == ["#0 barrier:", "#0 fill: with 0", "#0 barrier:",
                     "#1 barrier:", "#1 fill: with 0x1", "#1 barrier:"]
    assert result.stderr.count("no tracepoint is named 'blti'") == 1


def test_a_file_that_cannot_be_made_is_named_and_the_program_runs_on(trace_to):
    result, text = trace_to("missing/t.txt", example("trace-gles"), 2)
    assert text is None and "missing/t.txt: No such file" in result.stderr


def test_an_engine_with_its_own_timer_is_not_timed_twice(trace_to):
    _, text = trace_to("t.jsonl", example("trace-gles"), 6, LD_PRELOAD=frames_library())
    assert sorted(line["values"]["frame"] for line in json_lines(text, "frame")) == [1, 2, 3, 4, 5]
    assert len(json_lines(text, "slice")) == 2 * 6


def test_the_preload_follows_dlopen_and_leaves_queries_and_errors_alone(trace_to):
    _, text = trace_to("t.jsonl", "egl_user", LD_PRELOAD=frames_library())
    frames = {line["values"]["frame"]: line["values"] for line in json_lines(text, "frame")}
    assert sorted(frames) == list(range(1, 21))
    assert all("gpu_ns" in frames[number] for number in (5, 15))


def test_frames_without_the_extension_say_so_once(trace_to):
    result, text = trace_to("t.jsonl", example("trace-gles"), 6,
                            MESA_EXTENSION_OVERRIDE="-GL_EXT_disjoint_timer_query")
    assert [set(line["values"]) for line in json_lines(text, "frame")] == 5 * [{"frame", "cpu_ns"}]
    assert result.stderr.count("lacks GL_EXT_disjoint_timer_query") == 1


@preloads_a_system_program
def test_record_times_every_frame_of_an_unmodified_glmark2(board, need, display, tmp_path):
    path = tmp_path / "glmark2.jsonl"
    board.start_sampler()
    result = board.run("gpuring", "record", "-o", path, "--frames", "--", need("glmark2-es2"),
                       "-s", "320x240", "-b", "build:nframes=30", "-b", "texture:nframes=20",
                       env=software_env(board.env, DISPLAY=display))
    assert result.returncode == 0, result.stderr

    # Each scene has a context of its own, whose first swap only begins a frame.
    frames = sorted(json_lines(path, "frame"), key=begin_ns)
    assert [line["values"]["frame"] for line in frames] == [*range(1, 30), *range(1, 20)]
    assert all(one["ts_ns"] == begin_ns(other) for one, other in zip(frames[:28], frames[1:]))
    assert all(line["values"]["cpu_ns"] > 0 for line in frames)
    assert sum("gpu_ns" in line["values"] for line in frames) > len(frames) / 2


def test_the_preload_times_an_sdl_program(trace_to, display):
    if not ctypes.util.find_library("SDL2-2.0"):
        pytest.skip("SDL 2 is not installed")
    _, text = trace_to("t.jsonl", sys.executable, "-c", SDL_PROGRAM, DISPLAY=display,
                       SDL_VIDEODRIVER="x11", SDL_VIDEO_X11_FORCE_EGL=1,
                       LD_PRELOAD=preload_for_system_programs())
    assert sorted(line["values"]["frame"] for line in json_lines(text, "frame")) == [*range(1, 10)]


def test_a_running_program_joins_an_exporter_that_starts_later(board, sampler):
    socket = board.folder / "events.sock"
    game = board.start(example("trace-gles"), 100_000, env=software_env(GPURING_EVENTS=socket))
    game.wait_for(lambda: "llvmpipe" in " ".join(
        path.read_text() for path in Path(f"/proc/{game.pid}/task").glob("*/comm"))
        or os.cpu_count() == 1, "its context")
    for _ in range(2):
        exporter = board.start("gpuring-exporter", "--format", "json", "--events-socket", socket)
        exporter.wait_for(lambda: len(exporter.lines("frame")) > 3 and exporter.lines("slice"))
        assert exporter.stop() == 0
        assert {line["pid"] for line in exporter.lines("frame")} == {game.pid}


def test_thread_slices_are_on_boottime_after_a_suspend(board, sampler, tmp_path):
    path = tmp_path / "threads.jsonl"
    board.set(suspend="3600s")
    before_ns = boottime_ns()
    result = board.run("gpuring", "record", "-o", path, "--threads", "--", "sleep", "0.01")
    if "perf_event_open" in result.stderr:
        pytest.skip("the kernel refuses perf_event_open")
    times = [line["ts_ns"] - 3600 * 10**9 for line in json_lines(path, "thread")]
    assert times and before_ns < min(times) and max(times) < boottime_ns()


def test_one_recording_lines_up_frames_passes_threads_and_counters(board, sampler, tmp_path):
    path = tmp_path / "gles.pftrace"
    result = board.run("gpuring", "record", "-o", path, "--threads", "--", example("trace-gles"),
                       30, env=software_env(board.env))
    if "perf_event_open" in result.stderr:
        pytest.skip("the kernel refuses perf_event_open")
    assert result.returncode == 0, result.stderr
    trace = Trace(path)

    def slices_on(track):
        return trace.query("select ts, ts + dur as end from slice "
                           "join track on track_id = track.id "
                           f"where track.name = '{track}' order by ts")

    frames, on_cpu = slices_on("Frames"), slices_on("On CPU")
    passes = trace.query("select ts, ts + dur as end, submission_id from gpu_slice order by ts")
    [busy] = trace.query("select min(ts) as ts, max(ts) as end from counter "
                         "join gpu_counter_track t "
                         "on track_id = t.id where t.name = 'gpu_busy'")

    assert len(frames) == 29
    assert collections.Counter(each["submission_id"]
                               for each in passes) == dict.fromkeys(range(30), 2)
    assert busy["ts"] < frames[0]["ts"] and frames[-1]["end"] < busy["end"]
    for number, frame in enumerate(frames, 1):
        # The thread is on a CPU when it ends a frame, and a pass runs only after its frame began.
        assert any(each["ts"] <= frame["end"] <= each["end"] for each in on_cpu)
        assert all(each["ts"] > frame["ts"] for each in passes if each["submission_id"] == number)
    assert sum(each["end"] < frames[each["submission_id"] - 1]["end"] for each in passes[2:]) > 29
    assert trace.problems() == {}
