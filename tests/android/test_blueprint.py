"""Android.bp: that it parses, follows CMake, links, and compiles against Android's own headers.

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

from blueprint import MODULES, TEXT, setting, strings_of
from harness import SOURCE
from machine import output_of

BIONIC = Path(os.environ.get("GPURING_AOSP_BIONIC", "/nonexistent"))
NANOPB = Path(os.environ.get("GPURING_AOSP_NANOPB", "/nonexistent"))
STAND_INS = Path(__file__).parent / "include"
OLDEST_API_LEVEL = 34
OLDEST_COMPILER = "clang-16"  # Android 14's was cut from LLVM between 16 and 17
STANDARD = "-std=" + re.search(r'c_std: "(.*)"', TEXT)[1]
# Linker flags for the Android libraries that the modules name. The musl build logs without liblog.
LIBRARIES = {"libdrm": ["-ldrm"], "libz": ["-lz"], "liblog": [],
             "libprotobuf-c-nano-32bit": ["-lprotobuf-nanopb"]}


@pytest.mark.skipif(not shutil.which("bpfmt"), reason="bpfmt is not installed")
def test_parses_and_is_formatted():
    assert output_of("bpfmt", "-o", SOURCE / "Android.bp") == TEXT.strip()


def test_lists_the_same_sources_as_cmake(tmp_path):
    output_of(SOURCE / "android/update-sources", tmp_path / "Android.bp")
    assert TEXT == (tmp_path / "Android.bp").read_text(), "run android/update-sources"


def test_has_the_projects_version():
    version = re.search(r"project\(gpuring VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())
    assert f'-DGPURING_VERSION="{version[1]}"' in strings_of("cflags")


def objects_of(module, build):
    """The object files that `build` has for a module's sources."""
    objects = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = entry["file"].removeprefix(f"{build}/").removeprefix(f"{SOURCE}/")
        path = build / re.search(r" -o (\S+)", entry["command"])[1]
        if path.exists():
            objects[source.replace(".pb.c", ".proto")] = path
    return [objects[source] for source in setting(module, "srcs")]


def test_the_internal_library_defines_no_name_twice(musl_build, tmp_path):
    """From an archive, the linker would silently take whichever comes first."""
    output_of("ld", "--relocatable", "-o", tmp_path / "whole.o",
              *objects_of("libgpuring_internal", musl_build))


@pytest.mark.parametrize("module", [name for name, (kind, _) in MODULES.items()
                                    if kind in ("cc_binary", "cc_library_shared")])
def test_links_from_what_it_lists(musl_build, tmp_path, module):
    internal = tmp_path / "internal.a"
    output_of("ar", "qcs", internal, *objects_of("libgpuring_internal", musl_build))
    known = {**LIBRARIES, "libgpuring_internal": [internal]}
    libraries = [flag for name in setting(module, "static_libs") + setting(module, "shared_libs")
                 for flag in known[name]]
    if MODULES[module][0] == "cc_library_shared":
        libraries += ["-shared", "-Wl,--no-undefined",
                      "-Wl,--ignore-unresolved-symbol=__system_property_set"]
    output_of("musl-gcc", "-o", tmp_path / module, *objects_of(module, musl_build), *libraries,
              f"-L{musl_build}/borrowed/lib", "-Wl,--gc-sections,--allow-shlib-undefined")


@pytest.mark.skipif(not shutil.which(OLDEST_COMPILER), reason=f"{OLDEST_COMPILER} is not installed")
def test_uses_only_the_c23_that_androids_compiler_has(musl_build):
    sources = [source for source in strings_of("srcs") if source.endswith(".c")]
    subprocess.run([OLDEST_COMPILER, STANDARD, "-fsyntax-only", "-I.", f"-I{musl_build}",
                    f"-isystem{STAND_INS}", "-isystem/usr/include/libdrm", *strings_of("cflags"),
                    *sources], cwd=SOURCE, check=True)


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
    subprocess.run([OLDEST_COMPILER, f"--target={target}{OLDEST_API_LEVEL}", STANDARD,
                    "-fsyntax-only", "-O2", "-D_FORTIFY_SOURCE=2", "-nostdlibinc", "-I.",
                    *strings_of("cflags"), *(f"-isystem{folder}" for folder in headers), *sources],
                   cwd=SOURCE, check=True)
