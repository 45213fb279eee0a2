"""Busy time and memory, for the device and for each process, from fdinfo."""

import pytest

from traces import Trace
from watching import LOAD, Watch, fdinfo, replace, total_ms

GAME, HELPER = 4194001, 4194002
FRAGMENT = "ENGINE_FRAGMENT_NS"
HOSTILE_NAME = b'a"\n\xff\x1b[2J\\'


@pytest.fixture
def empty(make_board):
    return make_board("rk3568,clients=off,run=off")


def mali(client_id, fragment=0, vertex_tiler=0, **more):
    return fdinfo(client_id, fragment=fragment, vertex_tiler=vertex_tiler, **more)


def edit(board, pid, text, fd=5):
    replace(board.path(f"/proc/{pid}/fdinfo/{fd}"), text)


def share(line, total, capacity=1):
    return min(100, 100 * line["values"][total] / line["dur_ns"] / capacity)


@pytest.mark.parametrize("board,totals", [
    ("rk3568,run=off,clients=off", [FRAGMENT, "ENGINE_VERTEX_TILER_NS"]),
    ("rk3588,run=off,clients=off", ["ENGINE_PANTHOR_NS"]),
    ("sdm845,run=off,clients=off", ["ENGINE_GPU_NS"]),
    ("bcm2711,run=off,clients=off", ["ENGINE_BIN_NS", "ENGINE_RENDER_NS"]),
], indirect=["board"])
def test_every_job_is_charged_and_the_busiest_engine_is_the_single_figure(board, totals):
    board.add_client(GAME, percent=100)
    watch = Watch(board, LOAD)
    truth = board.play(frames=12)
    watch.finish()
    for lines in (watch.samples(), watch.rows(GAME)):
        charged_ns = sum(line["values"][total] for line in lines for total in totals)
        assert charged_ns == truth.geometry_job_ns + truth.fragment_job_ns > 0
        for line in lines:
            busiest = max(share(line, total) for total in totals)
            assert line["values"]["engine_busy"] == pytest.approx(busiest, rel=1e-5)


def test_a_client_counts_once_however_many_descriptors_and_processes_hold_it(empty):
    holders = [(HELPER, 5), (GAME, 5), (GAME, 9)]
    shared = empty.path("/shared-fdinfo")
    empty.write(shared, mali(14, memory="36496 KiB"))
    for pid, fd in holders:
        empty.add_client(pid, fd=fd)
        empty.path(f"/proc/{pid}/fdinfo/{fd}").unlink()
        empty.path(f"/proc/{pid}/fdinfo/{fd}").symlink_to(shared)
    watch = Watch(empty)
    replace(shared, mali(14, fragment=500, memory="36496 KiB"))
    assert watch.next()["memory_resident"] == 37371904
    watch.finish()
    assert total_ms(watch.samples(), FRAGMENT) == total_ms(watch.rows(GAME), FRAGMENT) == 500
    assert not watch.rows(HELPER)
    assert max(line["values"]["engine_busy"] for line in watch.samples()) <= 100


def test_an_idle_client_with_a_long_past_is_idle_even_at_the_top_clock(empty):
    empty.add_client(GAME, fdinfo=mali(1, fragment=3_600_000))
    empty.set(awake=True, clock=800_000_000)
    watch = Watch(empty)
    row = watch.next_row(GAME)
    first = watch.samples()[0]
    assert first["dur_ns"] > 0
    assert first["values"]["engine_busy"] == row["values"]["engine_busy"] == 0
    assert first["values"]["clock"] == first["values"]["clock_max"] == 800_000_000


def test_a_late_client_on_the_card_node_is_charged_and_its_cgroup_outlives_it(empty):
    watch = Watch(empty)
    empty.add_client(GAME, "game", cgroup="/games.slice", fdinfo=mali(7, fragment=5),
                     node=f"/dev/dri/card{empty.truth().card_minor}")
    watch.next_row(GAME)
    edit(empty, GAME, mali(7, fragment=45, memory="290 MiB"))
    assert watch.next_row(GAME)["values"]["memory_resident"] == 304087040
    empty.remove_client(GAME)
    assert watch.next()["memory_resident"] == 0
    watch.finish()
    cgroup = [line for line in watch.lines("cgroup") if line["cgroup"] == "/games.slice"]
    assert total_ms(cgroup, FRAGMENT) == total_ms(watch.samples(), FRAGMENT) == 45
    assert cgroup[-1]["ts_ns"] > watch.rows(GAME)[-1]["ts_ns"]


def test_a_reader_that_joins_later_is_not_charged_what_came_before(empty):
    empty.add_client(GAME, fdinfo=mali(1))
    device_only = Watch(empty, "clock")
    edit(empty, GAME, mali(1, fragment=300))
    device_only.next()
    for start_ms in (300, 320):
        watch = Watch(empty)
        edit(empty, GAME, mali(1, fragment=start_ms + 20))
        watch.finish()
        assert total_ms(watch.rows(GAME), FRAGMENT) == total_ms(watch.samples(), FRAGMENT) == 20


def test_clients_go_to_their_own_gpu_and_a_dma_buf_to_none(make_board):
    board = make_board("rk3568+sdm845,clients=off")
    board.add_client(GAME, gpu=1, memory_kib=8)
    board.add_client(HELPER, node="/dmabuf:", fdinfo="pos:\t0\nsize:\t4096\nexp_name:\tdrm\n")
    watch = Watch(board)
    row = watch.next_row(GAME)
    assert [gpu["driver"] for gpu in watch.gpus if gpu["gpu"] == row["gpu"]] == ["msm"]
    assert {(line["pid"], line["gpu"]) for line in watch.lines("process")} == {
        (GAME, row["gpu"])}


def test_an_unknown_drivers_engines_are_learnt_with_their_capacity(make_board):
    board = make_board("bcm2711,clients=off")
    capacity = "drm-engine-capacity-video-enhance:\t4\n"
    board.write("/idle-fdinfo/0", capacity + fdinfo(1, "new", video_enhance=0))
    board.add_client(GAME, fdinfo=capacity + fdinfo(2, "new", video_enhance=0))
    watch = Watch(board, LOAD)
    edit(board, GAME, capacity + fdinfo(2, "new", video_enhance=30))
    watch.finish()
    busy, = [line for line in watch.samples() if line["values"]["ENGINE_VIDEO_ENHANCE_NS"]]
    assert busy["values"]["engine_video_enhance_busy"] == pytest.approx(
        share(busy, "ENGINE_VIDEO_ENHANCE_NS", capacity=4), rel=1e-5)


def test_a_missing_key_is_absent_and_never_zero(empty):
    empty.add_client(GAME, fdinfo="drm-driver:\tpanfrost\ndrm-client-id:\t3\n"
                                  "drm-engine-fragment:\t0 ns\n")
    watch = Watch(empty, LOAD)
    assert set(watch.next()) == set(watch.next_row(GAME)["values"]) == {
        FRAGMENT, "engine_fragment_busy"}


def test_sums_are_absent_while_a_process_cannot_be_looked_into(empty):
    empty.add_client(GAME, fdinfo=mali(1, memory="4 KiB"))
    empty.path(f"/proc/{HELPER}").mkdir()
    empty.path(f"/proc/{HELPER}/fd").symlink_to("fd")  # refuses even root
    watch = Watch(empty)
    assert not watch.next().keys() & {"engine_busy", "memory_resident"}
    assert watch.next_row(GAME)["values"]["memory_resident"] == 4096
    assert "hidden" in watch.notes["device"] and "hidden" in watch.notes["processes"]


def test_hostile_and_unreadable_names_stay_text(empty):
    empty.add_client(GAME, HOSTILE_NAME, cgroup='/"\\')
    empty.add_client(HELPER)
    empty.path(f"/proc/{HELPER}/comm").unlink()
    empty.path(f"/proc/{HELPER}/cgroup").unlink()
    watch = Watch(empty)
    watch.finish()
    assert watch.output.output_path.read_bytes().endswith(b"\n")
    assert watch.rows(GAME)[0]["name"] == HOSTILE_NAME.decode(errors="replace")
    assert watch.rows(GAME)[0]["cgroup"] == '/"\\'
    assert not watch.rows(HELPER)[0].get("name")


def test_a_trace_has_frequency_memory_and_tracks_under_each_process(make_board, tmp_path):
    board = make_board("rk3588,clients=off,workload=steady,clock=700000000")
    board.add_client(GAME, HOSTILE_NAME, percent=100, memory_kib=36496)
    board.start_sampler()
    trace = Trace(tmp_path / "usage.pftrace")
    result = board.run("gpuring-exporter", "--format", "perfetto", "--output", trace.path,
                       "--duration", "300ms")
    assert result.returncode == 0, result.stderr
    assert trace.problems() == {}

    def highest(where):
        return trace.query(
            "select max(value) as highest from counter c join counter_track t on c.track_id = t.id "
            f"where {where}")[0]["highest"]

    of_game = ("t.id in (select p.id from process_counter_track p join process using (upid) "
               f"where pid = {GAME})")
    assert highest("t.type = 'gpu_frequency'") == 700_000  # kHz
    assert highest("t.type = 'gpu_memory'") == 37371904
    assert highest(f"t.type = 'process_gpu_memory' and {of_game}") == 37371904
    assert 0 < highest(f"t.name = 'engine_busy' and {of_game}") <= 100
    name, = trace.query(f"select 'x' || hex(name) as hex from process where pid = {GAME}")
    assert bytes.fromhex(name["hex"][1:]).decode() == 'a"???[2J\\'
