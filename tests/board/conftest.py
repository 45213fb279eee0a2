import shutil

import pytest

from board import KERNEL_PACKAGES, boot
from fake_mali import MODELS
from machine import build_package

TOOLS = ["qemu-system-aarch64", "clang-22", "ld.lld-22", "dtc", "cpio", "/sbin/depmod", "apt-get"]
# pytest keeps a board running between tests only if their parameter is the same object.
BOARDS = [(kernel, gpu) for kernel in KERNEL_PACKAGES for gpu in MODELS]


def pytest_addoption(parser):
    parser.addoption("--kernel", choices=KERNEL_PACKAGES, default="6.12")
    parser.addoption("--gpu", choices=MODELS, default="g52")
    parser.addoption("--all-boards", action="store_true", help="every kernel with every GPU")
    parser.addoption("--armhf", action="store_true", help="also build and run the armhf package")


def pytest_generate_tests(metafunc):
    option = metafunc.config.option
    boards = [each for each in BOARDS if option.all_boards or each == (option.kernel, option.gpu)]
    metafunc.parametrize("booted_board", boards, ids="-".join, indirect=True, scope="session")


@pytest.fixture(scope="session")
def arm64_package():
    for tool in TOOLS:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    return build_package("arm64")


@pytest.fixture(scope="session")
def booted_board(request, arm64_package, tmp_path_factory):
    """With the package installed, and the sampler started before the GPU's driver."""
    kernel, gpu = request.param
    with boot(tmp_path_factory.mktemp("board"), kernel, MODELS[gpu], arm64_package) as board:
        board.kernel = kernel
        board.install(arm64_package)
        board.run("systemctl start gpuring-sampler.service")
        board.first_sampler = board.unit_property("gpuring-sampler", "MainPID")
        board.run("test ! -e /sys/module/panfrost; modprobe panfrost")
        yield board


@pytest.fixture
def board(booted_board):
    # Under emulation, starting the sampler can take longer than a client waits.
    booted_board.run("systemctl start gpuring-sampler.service")
    yield booted_board
    booted_board.stop_jobs()
