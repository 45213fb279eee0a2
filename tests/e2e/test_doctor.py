"""gpuring doctor."""

import json
import os
import shutil
import socket

import pytest

from commands import document, succeed
from harness import program


@pytest.fixture
def doctor(board):
    """Gives the status, and each check by its subject."""
    env = {**board.env, "PERFETTO_PRODUCER_SOCK_NAME": str(board.folder / "traced.sock")}

    def examine(*arguments):
        result = board.run("gpuring", "doctor", "--json", *arguments, env=env)
        findings = json.loads(result.stdout)
        assert findings["usable"] == (result.returncode == 0)
        return result.returncode, {subject: check for section in findings["sections"]
                                   for subject, check in section["checks"].items()}

    examine.env = env
    return examine


def statuses(checks):
    return [checks[subject]["status"] for subject in ("sampler", "counters", "device", "processes")]


def test_a_healthy_board_is_tried_and_left_as_it_was(board, sampler, doctor):
    status, checks = doctor()
    assert status == 0 and statuses(
        checks) == ["ok"] * 4 and "--threads" in checks["perf_event"]["detail"]
    board.wait(lambda truth: truth.samples and not (truth.unstable_ioctls or truth.profiling))
    text = succeed(board.run("gpuring", "doctor", env=doctor.env)).stdout
    assert "GPU 0: Mali-G52 (panfrost, fde60000.gpu) simulated\n  ok      counters" in text


@pytest.mark.parametrize("board, subject, status, words", [
    ("rk3399,kernel=6.1", "processes", "absent", "Linux 6.7"),
    ("rk3568,taken=on", "counters", "failed", "stop that program"),
    ("rk3588", "counters", "absent", "panthor"),
    ("sdm845", "counters", "partial", "disturbs"),
    ("kbase", "processes", "absent", "Arm's own driver"),
    ("kgsl", "processes", "absent", "Qualcomm's own driver"),
], indirect=["board"])
def test_each_lack_has_its_reason(board, sampler, doctor, subject, status, words):
    exit_status, checks = doctor()
    assert exit_status == 0 and checks[subject]["status"] == status
    assert words in " ".join(checks[subject].values())


def test_a_forbidden_switch_gets_the_boot_parameter(board, doctor):
    board.start_sampler(config={"set_switches": False})
    _, checks = doctor()
    assert checks["counters"]["status"] == "failed" and "unstable_ioctls=1" in checks["counters"][
        "detail"]


@pytest.mark.parametrize("board, expected", [
    ("rk3568", ["failed"] * 4), ("rk3399,kernel=6.1", ["failed"] * 3 + ["absent"]),
    ("kbase", ["failed", "absent", "failed", "absent"])], indirect=["board"])
def test_with_no_sampler_it_still_finds_the_gpu_and_touches_nothing(board, doctor, expected):
    status, checks = doctor()
    assert status == 1 and statuses(
        checks) == expected and "gpuring-sampler" in checks["sampler"]["fix"]
    truth = board.truth()
    assert not truth.switch_writes and not truth.profiling_writes and not truth.samples


@pytest.mark.parametrize("board", ["rk3568,bound=off"], indirect=True)
def test_no_gpu_is_a_failure(board, sampler, doctor):
    status, checks = doctor()
    assert status == 1 and "driver" in checks["gpu"]["fix"]


def test_someone_outside_the_group_is_told_to_join_it(board, sampler, doctor):
    if os.geteuid():
        pytest.skip("needs root, to become another user")
    board.folder.chmod(0o755)
    copy = shutil.copy(program("gpuring"), board.folder)
    result = board.run("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", copy,
                       "doctor", env={**doctor.env, "LD_PRELOAD": ""})
    assert result.returncode == 1 and "usermod -aG gpuring" in result.stdout


def test_traced_is_looked_for(board, sampler, doctor):
    assert doctor()[1]["traced"]["status"] == "absent"
    with socket.socket(socket.AF_UNIX) as traced:
        traced.bind(doctor.env["PERFETTO_PRODUCER_SOCK_NAME"])
        traced.listen()
        assert doctor()[1]["traced"]["status"] == "ok"


@pytest.mark.parametrize("board", ["mt8395,workload=texture"], indirect=True)
def test_a_bundle_names_no_process_and_replays(board, sampler, doctor, run, tmp_path):
    bundle = tmp_path / "board.bundle"
    assert doctor("--bundle", bundle)[0] == 0
    assert b"weston" not in bundle.read_bytes()
    gpu = document(run("gpuring", "stat", "--json", "-d", "500ms", "--simulate", bundle))["gpus"][0]
    assert (gpu["model"], gpu["simulated"], gpu["values"]["SLICES"]) == ("Mali-G57", True, 4)
    assert gpu["values"]["texture_util"] > 70
