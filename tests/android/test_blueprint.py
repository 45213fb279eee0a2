"""Android.bp: that it parses, follows CMake, and compiles against Android's own headers.

GPURING_AOSP_BIONIC and GPURING_AOSP_NANOPB name AOSP's bionic and external/nanopb-c.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from machine import SOURCE, output_of

BLUEPRINT = (SOURCE / "Android.bp").read_text()
BIONIC = Path(os.environ.get("GPURING_AOSP_BIONIC", "/nonexistent"))
NANOPB = Path(os.environ.get("GPURING_AOSP_NANOPB", "/nonexistent"))
STAND_INS = Path(__file__).parent / "include"
OLDEST_API_LEVEL = 31


def strings_of(name):
    """The strings in every list of that name."""
    lists = re.findall(rf"\b{name}: (\[.*?\])", BLUEPRINT, re.DOTALL)
    return sorted({item for text in lists for item in json.loads(re.sub(r",\s*]", "]", text))})


@pytest.mark.skipif(not shutil.which("bpfmt"), reason="bpfmt is not installed")
def test_parses_and_is_formatted():
    assert output_of("bpfmt", "-o", SOURCE / "Android.bp") == BLUEPRINT.strip()


def test_lists_the_same_sources_as_cmake(tmp_path):
    output_of(SOURCE / "android/update-sources", tmp_path / "Android.bp")
    assert BLUEPRINT == (tmp_path / "Android.bp").read_text(), "run android/update-sources"


def test_has_the_projects_version():
    version = re.search(r"project\(gpuring VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())
    assert f'-DGPURING_VERSION="{version[1]}"' in strings_of("cflags")


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """What Soong makes of the .proto files with Android's nanopb, and the libraries' headers."""
    if not BIONIC.is_dir() or not NANOPB.is_dir():
        pytest.skip("GPURING_AOSP_BIONIC and GPURING_AOSP_NANOPB are not both set")
    folder = tmp_path_factory.mktemp("generated")
    generator = shutil.copytree(NANOPB / "generator", folder / "generator")
    output_of("protoc", "--python_out=.", "nanopb.proto", "plugin.proto", cwd=generator / "proto")
    plugin = generator / "protoc-gen-nanopb"
    plugin.write_text(f"#!/bin/sh\nexec {sys.executable} {generator}/nanopb_generator.py "
                      "--protoc-plugin")
    for proto in (source for source in strings_of("srcs") if source.endswith(".proto")):
        output_of("protoc", f"--plugin={plugin}", f"--nanopb_out={folder}", proto, cwd=SOURCE)
    for header in ("xf86drm.h", "zlib.h", "zconf.h"):
        shutil.copy(f"/usr/include/{header}", folder)
    return folder


@pytest.mark.parametrize("target, kernel", [("aarch64-linux-android", "arm64"),
                                            ("armv7a-linux-androideabi", "arm")])
def test_compiles_against_bionic_and_nanopb_0_3_9(generated, target, kernel):
    headers = [BIONIC / "libc" / folder for folder in (
        "include", "kernel/uapi", f"kernel/uapi/asm-{kernel}", "kernel/android/uapi")]
    headers += [NANOPB, generated, STAND_INS, "/usr/include/libdrm"]
    sources = [generated / source.replace(".proto", ".pb.c") if source.endswith(".proto")
               else source for source in strings_of("srcs")]
    subprocess.run(["clang", f"--target={target}{OLDEST_API_LEVEL}", "-std=gnu11", "-fsyntax-only",
                    "-O2", "-D_FORTIFY_SOURCE=2", "-nostdlibinc", "-I.", *strings_of("cflags"),
                    *(f"-isystem{folder}" for folder in headers), *sources], cwd=SOURCE, check=True)
