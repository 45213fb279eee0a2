import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import harness
from machine import output_of

# All that the musl build may take from this machine.
HEADERS = ["linux", "asm-generic", "libdrm", "xf86drm.h", "zlib.h", "zconf.h", "pb*.h"]
LIBRARIES = ["libdrm.so*", "libz.so*", "libprotobuf-nanopb.a"]
# musl 1.2.3 declares basename() here, which in C23 conflicts with the prototype in libgen.h.
STRING_H = "#define basename unused_basename\n#include_next <string.h>\n#undef basename\n"
TARGETS = ["gpuring_program", "gpuring-exporter", "gpuring-sampler", "libgpuring", "simctl",
           "android_launcher", "gpudataproducer"]


def link_all(folder, patterns, target):
    target.mkdir(parents=True, exist_ok=True)
    for path in (path for pattern in patterns for path in folder.glob(pattern)):
        if not (target / path.name).exists():
            (target / path.name).symlink_to(path)


@pytest.fixture(scope="session")
def musl_build():
    """The build folder of the Android feature set, on musl."""
    if not shutil.which("musl-gcc"):
        pytest.skip("musl-gcc is not installed")
    os.environ["REALGCC"] = "gcc"  # musl-gcc would run Debian's
    build = harness.SOURCE / "build/musl"
    borrowed = build / "borrowed"
    triplet = output_of("dpkg-architecture", "--query", "DEB_HOST_MULTIARCH")
    link_all(Path("/usr/include"), [*HEADERS, f"{triplet}/asm"], borrowed / "include")
    link_all(Path("/usr/lib", triplet), LIBRARIES, borrowed / "lib")
    (borrowed / "include/string.h").write_text(STRING_H)
    names = borrowed / "glibc_names.o"
    output_of("musl-gcc", "-fPIC", "-c", "-o", names, Path(__file__).with_name("glibc_names.c"))
    output_of("cmake", "-S", harness.SOURCE, "-B", build, "-G", "Ninja",
              "-DCMAKE_C_COMPILER=musl-gcc", "-DGPURING_MINIMAL=ON",
              "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON",
              "-DCMAKE_BUILD_TYPE=MinSizeRel", f"-DCMAKE_PREFIX_PATH={borrowed}",
              f"-DPKG_CONFIG_ARGN=--define-variable=includedir={borrowed}/include",
              f"-DCMAKE_C_FLAGS=-isystem {borrowed}/include",
              f"-DCMAKE_EXE_LINKER_FLAGS={names} -rdynamic "
              f"-Wl,--allow-shlib-undefined,-rpath,{borrowed}/lib")
    subprocess.run(["cmake", "--build", build, "--target", *TARGETS], check=True)
    return build


@pytest.fixture
def make_board(musl_build, monkeypatch):
    """make_board(spec) gives a simulated board whose programs are the musl build's."""
    monkeypatch.setattr(harness, "BUILD", musl_build)
    with contextlib.ExitStack() as boards:
        yield lambda spec: boards.enter_context(harness.Board(spec))
