"""What the tests and benchmarks of tracing share: real graphics programs on Mesa's CPU drivers."""

import contextlib
import os
import subprocess

import pytest

from harness import BUILD, is_sanitized

preloads_a_system_program = pytest.mark.skipif(
    is_sanitized(), reason="--frames cannot preload the sanitizers' runtime")


def frames_library():
    return str(next(BUILD.glob("lib*/**/gpuring/libgpuring-frames.so")))


@contextlib.contextmanager
def x_server():
    """Gives the DISPLAY of a private Xvfb."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def software_env(env=os.environ, **more):
    """Mesa's leaks at exit are not ours to find."""
    options = env.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    return {**env, "LIBGL_ALWAYS_SOFTWARE": "1", "ASAN_OPTIONS": options,
            **{name: str(value) for name, value in more.items()}}
