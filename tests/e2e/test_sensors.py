"""Finding GPUs, and their clock, heat and power state in sysfs."""

import shutil

import pytest

from watching import Watch, remove, replace

MHZ = 1_000_000
ZONES = "/sys/class/thermal"


def identities(board):
    return [(gpu["driver"], gpu["device"]) for gpu in Watch(board, "power_state").gpus]


@pytest.mark.parametrize("board,found", [
    ("h6", [("panfrost", "1800000.gpu")]),
    ("sdm845", [("msm", "5000000.gpu")]),
    ("msm8996", [("msm", "b00000.gpu")]),
    ("a64", [("lima", "1c40000.gpu")]),
    ("kbase", [("kbase", "fb000000.gpu-mali")]),
    ("kgsl", [("kgsl", "3d00000.qcom,kgsl-3d0")]),
    ("h6+rk3588", [("panthor", "fb000000.gpu"), ("panfrost", "1800000.gpu")]),
    ("rk3588+h6", [("panthor", "fb000000.gpu"), ("panfrost", "1800000.gpu")]),
], indirect=["board"])
def test_gpus_are_found_in_a_stable_order_and_displays_are_not(board, found):
    assert identities(board) == found


def test_an_msm_node_with_no_gpu_is_skipped(make_board):
    board = make_board("sdm845+h6")
    board.path("/sys/bus/platform/drivers/adreno/5000000.gpu").unlink()
    assert identities(board) == [("panfrost", "1800000.gpu")]


def test_an_msm_node_whose_firmware_is_missing_is_skipped(make_board):
    assert identities(make_board("sdm845+h6,firmware=off")) == [("panfrost", "1800000.gpu")]


@pytest.mark.parametrize("board,found", [("h6,clients=off", "panfrost 1800000.gpu"),
                                         ("sdm845,clients=off", "msm 5000000.gpu")],
                         indirect=["board"])
def test_a_gpu_whose_node_cannot_be_opened_is_listed_with_the_remedy(board, found):
    line, = board.run("locked_out").stdout.splitlines()
    assert line.startswith(found)
    assert "cannot open /dev/dri/renderD128 (Permission denied). Run the sampler as root" in line


def test_busy_at_the_lowest_clock_is_plain(make_board):
    board = make_board(f"rk3588,workload=steady,load=95,clock={300 * MHZ}")
    values = Watch(board).next()
    assert values["engine_busy"] > 50
    assert values["governor"] == "simple_ondemand"
    assert values["clock"] == values["clock_min"] == 300 * MHZ
    assert values["clock_max"] == values["clock_top"] == 1000 * MHZ


def test_a_sleeping_gpu_is_idle_has_no_clock_and_is_not_woken(make_board):
    board = make_board("rk3568,run=off")
    watch = Watch(board)
    wakes = board.wait(lambda truth: not truth.powered).wakes
    second_reader = Watch(board)
    values = second_reader.next()
    assert values["power_state"] == "suspended"
    assert values["engine_busy"] == 0
    assert not values.keys() & {"clock", "clock_mean"}
    assert values.keys() >= {"clock_min", "clock_max", "temperature"}
    assert board.truth().wakes == wakes
    assert not watch.lines("gap")


def trans_stat(low_ms, high_ms):
    return ("     From  :   To\n           :  19200000 799999987   time(ms)\n"
            f"   19200000:         0         3{low_ms:10}\n"
            f"* 799999987:         2         0{high_ms:10}\nTotal transition : 5\n")


def test_the_mean_clock_counts_changes_between_reads(make_board):
    board = make_board("rk3568,run=off")
    table = board.device_path("devfreq/*") / "trans_stat"
    board.write(table, trans_stat(5000, 100))
    board.start_sampler()
    Watch(board).finish()
    board.wait(lambda truth: not truth.powered)
    watch = Watch(board, "clock_mean")
    replace(table, trans_stat(5075, 125))
    watch.finish()
    means = [line["values"]["clock_mean"] for line in watch.samples()
             if "clock_mean" in line["values"]]
    assert means == [pytest.approx(0.75 * 19200000 + 0.25 * 799999987, rel=1e-6)]


def test_throttling_shows_with_the_lowered_limit(board):
    watch = Watch(board)
    assert watch.next()["throttled"] == 0
    board.set(throttle=2, temperature=91)
    values = watch.next()
    assert values["throttled"] == pytest.approx(100)
    assert (values["clock_max"], values["clock_top"]) == (600 * MHZ, 800 * MHZ)
    assert values["temperature"] == 91


def test_throttling_between_reads_is_taken_from_the_kernels_table(board):
    table = board.path(f"{ZONES}/cooling_device1/stats/time_in_state_ms")
    board.write(table, "state0\t900\nstate1\t0\nstate2\t10\n")
    watch = Watch(board, "throttled")
    replace(table, "state0\t960\nstate1\t10\nstate2\t40\n")
    watch.finish()
    shares = [line["values"]["throttled"] for line in watch.samples()]
    assert [share for share in shares if share] == [pytest.approx(40)]


def test_the_hottest_of_the_gpus_zones_counts_and_a_failed_read_is_skipped(board):
    board.write(f"{ZONES}/thermal_zone1/temp", "-12500\n")
    board.write(f"{ZONES}/thermal_zone7/type", "gpu1-thermal\n")
    board.write(f"{ZONES}/thermal_zone7/temp", "-3250\n")
    watch = Watch(board)
    assert watch.next()["temperature"] == -3.25
    board.write(f"{ZONES}/thermal_zone7/temp", "")
    assert watch.next()["temperature"] == -12.5
    board.write(f"{ZONES}/thermal_zone1/temp", "")
    assert "temperature" not in watch.next()


@pytest.mark.parametrize("board", ["g12a,temperature=63"], indirect=True)
def test_with_no_zone_of_its_own_the_one_that_cools_it_is_named(board):
    watch = Watch(board)
    assert watch.next()["temperature"] == 63
    assert watch.fields["temperature"]["description"].endswith(": ddr-thermal")


def test_each_file_can_go_and_takes_only_its_own_field_along(board):
    devfreq = board.device_path("devfreq/*")
    watch = Watch(board)
    expected = set(watch.next())
    for path, names in [
        (devfreq / "min_freq", {"clock_min"}),
        (devfreq / "governor", {"governor"}),
        (devfreq / "cur_freq", {"clock", "clock_mean"}),
        (board.device_path("power/runtime_status"), {"power_state"}),
        (board.path(f"{ZONES}/cooling_device1/cur_state"), {"throttled", "THROTTLED_NS"}),
    ]:
        remove(path)
        assert names <= expected
        expected -= names
        assert set(watch.next()) == expected


def test_without_devfreq_the_top_clock_comes_from_fdinfo(make_board):
    board = make_board("sdm845")
    shutil.rmtree(board.device_path("devfreq"))
    watch = Watch(board, "clock*,engine_busy")
    values = watch.next()
    assert [name for name in values if "clock" in name] == ["clock_top"]
    assert values["clock_top"] == 710 * MHZ
    assert "No clock" in watch.notes["device"]


@pytest.mark.parametrize("folder, files", [
    ("drm/card*", ["gt_act_freq_mhz", "gt_min_freq_mhz", "gt_max_freq_mhz", "gt_RP0_freq_mhz"]),
    ("", [f"tile0/gt0/freq0/{name}_freq" for name in ("act", "min", "max", "rp0")]),
], ids=["i915", "xe"])
def test_intels_own_clock_files_serve_where_there_is_no_devfreq(make_board, folder, files):
    board = make_board("bcm2711")
    for name, mhz in zip(files, [450, 300, 1100, 1300]):
        board.write(board.device_path(folder) / name, f"{mhz}\n")
    watch = Watch(board, "clock*")
    values = watch.next()
    assert [values[f"clock{end}"] / MHZ for end in ("", "_min", "_max", "_top")] == [
        450, 300, 1100, 1300]
    replace(board.device_path(folder) / files[0], "0\n")
    assert "clock" not in watch.next()


@pytest.mark.parametrize("control,expected", [
    ("on", {"clock": 1600 * MHZ, "temperature": 41}), ("auto", {})])
def test_hwmon_is_read_only_if_the_gpu_never_sleeps(make_board, control, expected):
    board = make_board("bcm2711")
    board.write(board.device_path("power/control"), f"{control}\n")
    board.write(board.device_path("hwmon/hwmon3/freq1_input"), "1600000000\n")
    board.write(board.device_path("hwmon/hwmon3/temp1_input"), "41000\n")
    values = Watch(board, "default").next()
    assert {name: values[name] for name in values.keys() & {"clock", "temperature"}} == expected


def test_an_unbound_driver_is_a_gap_and_sampling_goes_on_after_it(board):
    watch = Watch(board)
    board.set(bound=False)
    watch.exporter.wait_for(lambda: "unplugged" in [
        line["cause"] for line in watch.lines("gap")])
    board.set(bound=True)
    assert watch.next().keys() >= {"engine_busy", "clock"}
