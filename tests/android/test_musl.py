"""The Android feature set from end to end, on a C library that is not glibc."""

import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import SOURCE, json_lines, program
from machine import output_of
from recordings import assert_exact, sums
from traces import Trace, assert_sums
from perfetto_tools import Tracing, source

SERVICES = (SOURCE / "android/gpuring.rc").read_text()


def flags_of(service):
    return re.search(rf"^service vendor.gpuring-{service} \S+ (.*)", SERVICES, re.M)[1].split()


def record_frames(board, path):
    recorder = board.start("gpuring", "record", "--counters", "*", "-o", path)
    board.wait_samples()
    truth = board.play(frames=5)
    board.wait_samples()
    assert recorder.stop() == 0, recorder.log
    return truth


def test_programs_need_only_what_android_has(make_board):
    for name in ("gpuring", "gpuring-exporter", "gpuring-sampler"):
        headers = output_of("readelf", "--dynamic", "--segments", program(name))
        assert "ld-musl" in headers
        assert set(re.findall(r"Shared library: \[lib(\w+)", headers)) <= {"c", "drm", "z"}


def test_recordings_are_exact(make_board, tmp_path):
    for path in (tmp_path / "run.jsonl", tmp_path / "run.pftrace"):
        board = make_board("mt8395,run=off")
        board.start_sampler()
        truth = record_frames(board, path)
        if path.suffix == ".jsonl":
            assert_exact(sums(json_lines(path)), truth.counters)
        else:
            assert_sums(Trace(path), truth.counters)


@pytest.mark.parametrize("soc, model", [("rk3399", "Mali-T860"), ("sdm845", "Adreno 630"),
                                        ("sm8550", "Adreno 740")])
def test_doctor_list_and_stat(make_board, soc, model):
    board = make_board(soc)
    board.start_sampler()
    for command in (["doctor"], ["list"], ["stat", "--duration", "300ms"]):
        result = board.run("gpuring", *command)
        assert result.returncode == 0, result.stderr
        assert model in result.stdout
    assert re.search(r"gpu_busy +[1-9]", result.stdout)


def test_a_trace_through_traced_is_exact(make_board):
    if not shutil.which("traced"):
        pytest.skip("traced is not installed")
    tracing = Tracing(make_board("rk3568,run=off")).start_all()
    trace, truth = tracing.record(source("gpu.counters.panfrost"))
    assert_sums(trace, truth.counters)


def test_runs_as_init_runs_it(make_board):
    """init binds the socket, does not listen, and stops the service with SIGKILL."""
    board = make_board("rk3568")
    name = re.search(r"^ +socket (\w+) seqpacket ", SERVICES, re.M)[1]

    def flags(service):
        return [flag.replace("/dev/gpuring", str(board.state_dir)) for flag in flags_of(service)]

    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(board.socket)
        sampler = board.start("gpuring-sampler", *flags("sampler"), pass_fds=[listener.fileno()],
                              env={**board.env, f"ANDROID_SOCKET_{name}": str(listener.fileno()),
                                   "GPURING_SOCKET": str(board.folder / "unused.sock")})
    sampler.wait_for(board.is_listening)
    exporter = board.start("gpuring-exporter", "--format", "json")
    exporter.wait_for(lambda: exporter.lines("sample"))

    sampler.send_signal(signal.SIGSTOP)
    keeper = int(Path(f"/proc/{sampler.pid}/task/{sampler.pid}/children").read_text())
    os.kill(keeper, signal.SIGKILL)
    sampler.destroy()
    assert board.truth().unstable_ioctls
    board.wait(lambda _: board.run("gpuring-sampler", *flags("restore")).returncode == 0 and
               not board.truth().unstable_ioctls, "the switch to be put back")


def test_the_producer_library_starts_the_services_and_stays(musl_build):
    with subprocess.Popen([musl_build / "tests/android_launcher",
                           musl_build / "tests/libgpudataproducer.so"], text=True,
                          stdout=subprocess.PIPE) as launcher:
        setting = launcher.stdout.readline().strip()
        with pytest.raises(subprocess.TimeoutExpired):
            launcher.wait(0.3)
        launcher.kill()
    assert (f"on property:{setting}\n    start vendor.gpuring-sampler\n"
            "    start vendor.gpuring-exporter\n") in SERVICES
