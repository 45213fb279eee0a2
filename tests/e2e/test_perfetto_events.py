"""Applications' events in a trace, from the known ones of tests/perfetto/write_events.c."""

import pytest

from harness import run_program
from traces import Trace


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    path = tmp_path_factory.mktemp("events") / "events.pftrace"
    path.write_bytes(run_program("write_events", text=False, check=True).stdout)
    return Trace(path)


def rows(trace, sql):
    return [tuple(row.values()) for row in trace.query(sql)]


def test_protoc_finds_the_slices_and_their_arguments(trace):
    slices = trace.slices()
    assert ("Frames", "frame", 2000, 1000, {"cpu_ns": 700}) in slices
    assert ("Lost events", "ring-full", 2500, 0, {"count": 12}) in slices
    assert ("queue", "mark", 1100, 0,
            {"width": 1920, "offset": -3, "scale": 0.5, "label": "sky"}) in slices
    stages = [stage for _, stage in trace.payloads("gpu_render_stage_event")]
    assert len({stage.event_id for stage in stages}) == len(stages) == 4004


def test_outside_text_is_made_harmless(trace):
    assert b"b\nc\xff" not in trace.path.read_bytes()
    processes = [track.process for _, track in trace.payloads("track_descriptor") if track.process]
    assert {process.pid: process.process_name for process in processes}[50] == 'a"b?c?'


def test_even_impossible_times_load_without_an_error(trace):
    assert trace.problems() == {}


def test_gpu_slices_are_render_stages_of_their_process(trace):
    assert rows(trace, """
        select ts, dur, gpu_slice.name, submission_id, extract_arg(gpu_slice.arg_set_id, 'label')
        from gpu_slice join process using (upid) where pid = 40 order by ts""") == [
        (1000, 500, "pass", 8, "sky"), (1200, 200, "blit", 0, None),
        (1450, 450, "overlap", 0, None)]


def test_names_stay_right_past_what_the_writer_remembers(trace):
    assert rows(trace, "select count(*) from gpu_slice "
                       "where name = 'draw ' || ((ts - 4999) % 2000)") == [(4000,)]


def test_frames_are_under_their_process_in_whatever_order_they_came(trace):
    assert rows(trace, """
        select ts, dur, process.name from slice join process_track track on track.id = track_id
        join process using (upid) where track.name = 'Frames'""") == [
        (1000, 1000, "game"), (2000, 1000, "game"), (3000, 999, "game"), (4000, 500, "game")]


def test_a_thread_has_slices_and_ipc_only_where_it_was_counted(trace):
    assert rows(trace, """
        select ts, dur, tid, thread.name from slice join thread_track track on track.id = track_id
        join thread using (utid)""") == [(1000, 300, 41, "render"), (1700, 100, 41, "render")]
    assert rows(trace, """
        select ts, value from counter join thread_counter_track track on track.id = track_id
        where name = 'IPC'""") == [(1000, 1.5), (1300, 0)]
