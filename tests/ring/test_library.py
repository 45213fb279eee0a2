"""libgpuring as a program that links it sees it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPURING_BUILD", SOURCE / "build"))
HEADER = SOURCE / "ring/gpuring.h"


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_library_exports_its_header_and_nothing_else():
    declared = set(re.findall(r"^\w[\w *]*\b(gpuring_\w+)\(", HEADER.read_text(), re.M))
    listing = output_of("nm", "-D", "--defined-only", BUILD / "lib/libgpuring.so.0")
    exported = {line.split()[2] for line in listing.splitlines() if line.split()[1] != "A"}
    assert "gpuring_reader_latest" in declared
    assert exported == {f"{name}@@GPURING_0.1" for name in declared}
    assert "[libgpuring.so.0]" in output_of("readelf", "-d", BUILD / "lib/libgpuring.so")


@pytest.mark.parametrize("language,standard", [("c", "c99"), ("c", "c23"), ("c++", "c++11"),
                                               ("c++", "c++23")])
def test_the_header_compiles_alone(language, standard):
    command = ["cc", "-x", language, f"-std={standard}", "-pedantic", "-Wall", "-Werror"]
    assert subprocess.run([*command, "-fsyntax-only", HEADER]).returncode == 0
