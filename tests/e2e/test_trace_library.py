"""libgpuring-trace as a program that links it sees it."""

import re
import subprocess

import pytest

from harness import BUILD, SOURCE

DECLARATIONS = """
#include <gpuring-trace.h>
#define GPURING_TRACE_VARIABLE "V"
GPURING_TRACEPOINT(none, 0, NULL);
GPURING_TRACE_BEGIN(pass, 0, NULL, (INT, a), (UINT, b), (DOUBLE, c), (STRING, d));
GPURING_TRACE_END(pass, GPURING_TRACE_END_OF_PIPE, NULL, %s);
"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def compile_declarations(path, end_count, *flags):
    path.write_text(DECLARATIONS % ", ".join(f"(INT, e{n})" for n in range(end_count)))
    command = ["cc", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{SOURCE}/trace", *flags, path]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_library_exports_its_header_and_nothing_else():
    header = (SOURCE / "trace/gpuring-trace.h").read_text()
    declared = set(re.findall(r"^(?:int|void|bool|uint32_t) (gpuring_\w+)\(", header, re.M))
    library = next(BUILD.glob("lib*/**/libgpuring-trace.so.0"))
    listing = output_of("nm", "-D", "--defined-only", library)
    exported = {line.split()[2] for line in listing.splitlines() if line.split()[1] != "A"}
    assert "gpuring_frames_swap" in declared
    assert exported == {f"{name}@@GPURING_TRACE_0.1" for name in declared}
    assert "[libgpuring-trace.so.0]" in output_of("readelf", "-d", library)


@pytest.mark.parametrize("standards", [("c11", "c++11"), ("c23", "c++23")])
def test_c_and_cxx_files_share_the_tracepoints_of_one_header(tmp_path, standards):
    objects = [tmp_path / "c.o", tmp_path / "cxx.o"]
    for name, standard, output in zip(("a.c", "b.cc"), standards, objects):
        result = compile_declarations(tmp_path / name, 12, f"-std={standard}", "-c", "-o", output)
        assert result.returncode == 0, result.stderr
    output_of("ld", "-r", "-o", tmp_path / "both.o", *objects)
    assert output_of("nm", tmp_path / "both.o").count("gpuring_trace_none_\n") == 1


@pytest.mark.parametrize("name", ["a.c", "b.cc"])
def test_too_many_arguments_do_not_compile(tmp_path, name):
    assert "at most 16 arguments" in compile_declarations(tmp_path / name, 13,
                                                          "-fsyntax-only").stderr
