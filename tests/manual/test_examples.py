"""Every example in the manual, against an installed copy and a simulated board."""

import contextlib
import os
import re
import shutil
import subprocess

import pytest

from graphics import x_server
from harness import BUILD, PATIENCE_S, SOURCE, Board, json_lines
from machine import output_of
from pages import PAGES, examples_of
from perfetto_tools import Tracing

# The lines of shell examples that are left out here, and why.
NOT_RUN = {
    r"^sudo ": "changes the machine; tests/service has the package and its units",
    r"^(scripts/|cmake |ninja )": "builds or measures, which takes minutes",
    r"^adb (root|pull|logcat)": "needs an Android device; `adb shell` runs its command here",
    r"^prometheus-node-exporter ": "would serve on the network; tests/e2e runs it",
}
# The blocks that are not something to run, by a text in them.
NOT_CODE = ["kernel ──ioctl──▶", "sum by (unit, engine)", "Verdict (simulated):", "unknown key"]
OTHER_LANGUAGES = {"make": "needs Android's build", "ini": "tests/service applies it"}

# No example takes long, and none waits for Ctrl-C.
SHORTER = {r"(--duration| -d) \w+": r"\1 300ms", r"duration_ms: \d+": "duration_ms: 300",
           r":duration=\d+": ":duration=0.2"}
SHELL_SETUP = """
adb() { shift; "$@"; }
gpuring-exporter() { command gpuring-exporter "$@" --duration 300ms; }
gpuring() {
    case $* in
    top*) echo q | script --quiet --return --command "gpuring $*" /dev/null ;;
    *--fail-if*) command gpuring "$@" || [ $? = 1 ] ;;
    *) command gpuring "$@" ;;
    esac
}
"""
# What the C examples take for granted.
C_PROGRAM = """#include <EGL/egl.h>
#include <gpuring-trace.h>
#include <gpuring.h>
#include <math.h>
#include <poll.h>
void SDL_GL_SwapWindow(void *window) {{ (void)window; }}
{definitions}
void example(struct gpuring_list *list, struct gpuring_reader *reader,
             const struct gpuring_sample *sample, struct gpuring_frames *frames, void *window,
             void draw(double), void use(const struct gpuring_sample *))
{{ {{ {statements} }} }}
int main(void) {{ return 0; }}
"""

EXAMPLES = [example for page in PAGES for example in examples_of(page)]


def examples(condition):
    chosen = [example for example in EXAMPLES if condition(example)]
    assert chosen
    return pytest.mark.parametrize("example", chosen, ids=str)


def example_with(text):
    example, = (example for example in EXAMPLES if text in example.text)
    return example


def replace_all(text, replacements):
    for pattern, replacement in replacements.items():
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def script_of(example):
    if example.language != "sh" or any(text in example.text for text in NOT_CODE):
        return ""
    # After a prompt, the other lines are output.
    script = "\n".join(re.findall(r"^\$ (.*)", example.text, re.MULTILINE)) or example.text
    return replace_all(script, {f"{start}.*": "" for start in NOT_RUN}).strip()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    output_of("cmake", "--install", BUILD, "--prefix", "/usr", env={**os.environ, "DESTDIR": root})
    for config in root.rglob("*.pbtxt"):
        config.write_text(replace_all(config.read_text(), SHORTER))
    return root / "usr"


@pytest.fixture(scope="module")
def environment(prefix):
    """That of a user whose board runs the sampler, traced and the exporter."""
    with Board("rk3568+sm8550") as board, x_server() as display:
        tracing = Tracing(board).start_all()
        yield {**tracing.env, "PATH": f"{prefix}/bin:{os.environ['PATH']}", "TERM": "xterm",
               "DISPLAY": display, "TMPDIR": str(board.folder),
               "PKG_CONFIG_PATH": str(next(prefix.rglob("pkgconfig")))}


def run_in(folder, environment, script):
    result = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], cwd=folder,
                            env=environment, stdin=subprocess.DEVNULL, capture_output=True,
                            text=True, timeout=PATIENCE_S)
    assert result.returncode == 0, result.stderr[-2000:]
    return result.stdout


@pytest.fixture(scope="module")
def users_files(prefix, environment, tmp_path_factory):
    """A folder with the files that examples take for granted."""
    folder = tmp_path_factory.mktemp("files")
    run_in(folder, environment, f"""
        printf '#!/bin/sh\\nsleep 0.1' >my-game && chmod +x my-game
        cp {SOURCE}/examples/hud.c .
        cp {prefix}/share/gpuring/gpu-counters.pbtxt your-config.pbtxt
        gpuring record --counters '*' --duration 300ms -o run.jsonl
        gpuring record --counters '*' --duration 300ms -o gpu.pftrace
        cp my-game my-app && cp run.jsonl before.jsonl && cp run.jsonl after.jsonl""")
    return folder


@examples(script_of)
def test_shell(example, prefix, environment, users_files, tmp_path):
    script = replace_all(script_of(example),
                         {**SHORTER, "/usr/share/": f"{prefix}/share/", r"/data/\S*/": ""})
    if "trace_processor_shell" in script and not shutil.which("trace_processor_shell"):
        pytest.skip("trace_processor_shell is not installed")
    outputs = re.findall(r"(?:-o|--output) (\S+)", script)
    shutil.copytree(users_files, tmp_path, ignore=lambda *_: outputs, dirs_exist_ok=True)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/test").symlink_to(BUILD)
    printed = run_in(tmp_path, environment, SHELL_SETUP + script)
    assert all((tmp_path / name).stat().st_size for name in outputs if name != "-")
    if "jq " in script:
        assert re.search(r"^\[?\d", printed, re.MULTILINE), "jq found no value"


@examples(lambda example: example.language == "c")
def test_c(example, environment, tmp_path):
    paragraphs = example.text.split("\n\n")
    definitions = [each for each in paragraphs if re.match("#|static |void ", each)]
    statements = [each for each in paragraphs if each not in definitions]
    (tmp_path / "example.c").write_text(C_PROGRAM.format(definitions="\n".join(definitions),
                                                         statements="\n".join(statements)))
    run_in(tmp_path, environment,
           "cc -Wall -Werror example.c $(pkg-config --cflags --libs gpuring gpuring-trace egl)")


@examples(lambda example: example.language == "python")
def test_python(example):
    names = {}
    exec(example.text, names)
    with contextlib.ExitStack() as boards:
        names["test_sums"](lambda spec: boards.enter_context(Board(spec)))


@examples(lambda example: example.language == "json" and '"type"' not in example.text)
def test_configuration(example, environment, tmp_path):
    (tmp_path / "config.json").write_text(example.text)
    run_in(tmp_path, environment, "gpuring-sampler --check --config config.json\n"
           "gpuring-exporter --config config.json --output written --duration 100ms")


@examples(lambda example: example.language == "json" and '"type"' in example.text)
def test_json_lines_have_real_keys(example, users_files):
    recorded = json_lines(users_files / "run.jsonl")
    for line in json_lines(example.text):
        if line["type"] != "gap":
            assert any(real["type"] == line["type"] and line.keys() <= real.keys()
                       for real in recorded), line


def test_the_configuration_error_is_as_shown(environment, tmp_path):
    (tmp_path / "config.json").write_text('{\n\n\t"histroy": "5m"\n}')
    message = run_in(tmp_path, environment, "! gpuring-sampler --check --config config.json 2>&1")
    assert message == example_with("unknown key").text.replace("/etc/gpuring/", "")


def test_the_verdict_is_worded_as_shown(environment, tmp_path):
    summary = run_in(tmp_path, environment,
                     "gpuring stat --simulate rk3568,workload=texture --duration 500ms")
    shown = example_with("Verdict (simulated):").text
    assert re.sub(r"[\d.]+", "N", shown) in re.sub(r"[\d.]+", "N", summary)


def test_only_what_is_listed_is_left_out():
    assert {each.language for each in EXAMPLES} == {"sh", "c", "python", "json", *OTHER_LANGUAGES}
    for pattern in [*NOT_RUN, *map(re.escape, NOT_CODE)]:
        assert any(re.search(pattern, each.text, re.MULTILINE) for each in EXAMPLES), pattern
