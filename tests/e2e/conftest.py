"""Fixtures for the end-to-end tests."""

import contextlib
import functools
import os
import shutil

import pytest

from graphics import x_server
from harness import Board, run_program
from perfetto_tools import Tracing


@pytest.fixture
def make_board():
    """make_board("mt8395,run=off") gives a Board that is checked and removed after the test."""
    with contextlib.ExitStack() as boards:
        yield lambda spec: boards.enter_context(Board(spec))


@pytest.fixture
def board(request, make_board):
    """An rk3568 running the game, or the spec given by indirect parametrisation."""
    return make_board(getattr(request, "param", "rk3568"))


@pytest.fixture
def sampler(board):
    return board.start_sampler()


@pytest.fixture
def run(tmp_path):
    """Runs a program to its end in tmp_path, on no board and with no sampler to find."""
    env = {**os.environ, "GPURING_SOCKET": str(tmp_path / "none.sock")}
    return functools.partial(run_program, env=env, cwd=tmp_path)


@pytest.fixture
def need():
    """need("pps-producer") skips the test if that program is not installed."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture
def make_tracing(make_board, need):
    """make_tracing(spec) gives a Tracing on a new board, with nothing started."""
    need("traced")
    return lambda spec="rk3568,run=off": Tracing(make_board(spec))


@pytest.fixture
def tracing(make_tracing):
    """The sampler, traced and the live producer on an idle rk3568."""
    return make_tracing().start_all()


@pytest.fixture
def display(need):
    need("Xvfb")
    with x_server() as name:
        yield name
