"""`gpuring doctor --bundle FILE` and `--simulate FILE`."""

import json

import pytest

from harness import SOURCE

FIXTURE = SOURCE / "tests/sim/bundle-format-1.json"
SAME = ("driver", "model", "device")


def stat(run, spec):
    result = run("gpuring", "stat", "--json", "--simulate", spec, "--duration", "500ms",
                 "--counters", "[a-z]*")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["gpus"]


def capture(run, spec, name="bundle.json"):
    result = run("gpuring", "doctor", "--simulate", spec, "--bundle", name)
    assert result.returncode == 0, result.stderr
    return name


@pytest.mark.parametrize("spec, metrics", [
    ("mt8395,workload=memory", ["ext_read_bw", "ext_read_stall", "overdraw", "engine_busy"]),
    ("t620,workload=throttled,kernel=6.1", ["alu_util", "throttled", "clock", "temperature"]),
    ("sm8550,workload=texture", ["gpu_busy", "tex_busy", "tex_read_bw", "clock_top"]),
    ("sdm845,workload=low-clock", ["gpu_busy", "alu_active", "gpu_clock", "clock_min"]),
    ("bcm2711+rk3588,workload=fragment", ["engine_busy"]),
])
def test_a_replay_measures_like_the_board_it_came_from(run, spec, metrics):
    originals, replays = stat(run, spec), stat(run, capture(run, spec))
    assert len(originals) == len(replays)
    for original, replay in zip(originals, replays):
        assert [replay[key] for key in SAME] == [original[key] for key in SAME]
        assert replay["simulated"] and replay["values"].keys() == original["values"].keys()
        for metric in metrics:
            assert replay["values"][metric] == pytest.approx(original["values"][metric], rel=0.15)


def test_a_bundle_names_no_process_and_replaces_no_file(run, tmp_path):
    path = tmp_path / capture(run, "rk3568")
    saved = path.read_text()
    assert "GPU_ACTIVE" in saved and "weston" not in saved and "user.slice" not in saved
    result = run("gpuring", "doctor", "--simulate", "h6", "--bundle", path)
    assert result.returncode == 1 and "File exists" in result.stderr
    assert path.read_text() == saved


def test_format_1_replays_each_cores_counts(make_board):
    gpu = json.loads(FIXTURE.read_text())["gpus"][0]
    board = make_board(f"{FIXTURE},run=off")
    board.start_sampler()
    board.start("gpuring-exporter", "--format", "json", "--period", "10ms")
    board.wait_samples()
    truth = board.play(6)  # the first sample's scene: 120 ms
    sample, cores = gpu["counters"]["samples"][0], gpu["cores"]["samples"][0]["values"]
    scale = 120e6 / sample["measured_ns"]
    assert truth.dump_bytes == 1536 and truth.bus_bytes == 32 and len(truth.counters) > 150
    for symbol, total in truth.counters.items():
        assert total == pytest.approx(sample["values"][symbol] * scale, rel=1e-4, abs=3)
    assert truth.cores["FRAG_ACTIVE.core2"] / truth.cores["FRAG_ACTIVE.core0"] == pytest.approx(
        cores["FRAG_ACTIVE.core2"] / cores["FRAG_ACTIVE.core0"], rel=1e-4)


def test_a_bundle_saved_on_windows_under_an_odd_name_still_replays(make_board, tmp_path):
    path = tmp_path / "my board, take+2.json"
    path.write_bytes(b"\xef\xbb\xbf\r\n" + FIXTURE.read_bytes().replace(b"\n", b"\r\n"))
    assert make_board(str(path)).truth().dump_bytes == 1536


def changed(**members):
    bundle = json.loads(FIXTURE.read_text())
    gpu = bundle["gpus"][0]
    for key, value in members.items():
        next(place for place in (bundle, gpu,
                                 gpu["counters"]["constants"]) if key in place)[key] = value
    return json.dumps(bundle)


@pytest.mark.parametrize("make_text, message", [
    (lambda: "", "is not a bundle: unexpected end"),
    (lambda: FIXTURE.read_text()[:999], "is not a bundle"),
    (lambda: " " * (5 << 20), "4 MiB or more"),
    (lambda: '{"type":"header","format":1}\n', "is JSON, but not a bundle"),
    (lambda: "[1]", "is JSON, but not a bundle"),
    (lambda: changed(format=2), "format 2, and this gpuring reads format 1"),
    (lambda: changed(gpus=7), "no GPU to replay"),
    (lambda: changed(driver="i915"), "leaving out GPU 0 (i915)"),
    (lambda: changed(name="../escaped"), "GPU 0 has no valid name"),
    (lambda: changed(SLICES=99), "no valid set of Mali constants"),
    (lambda: changed(SHADER_PRESENT=None), "no valid set of Mali constants"),
])
def test_a_damaged_bundle_is_refused_with_its_cause(run, tmp_path, make_text, message):
    (tmp_path / "bad.json").write_text(make_text())
    result = run("gpuring", "list", "--simulate", "bad.json")
    assert result.returncode == 2 and message in result.stderr
