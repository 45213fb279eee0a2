from pathlib import Path

import pytest

from harness import BUILD, SOURCE
from machine import output_of

BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
PRESS_TAB = f"""source {BASH_COMPLETION}; source {SOURCE}/packaging/gpuring.bash
compopt() {{ :; }}  # works only in an interactive shell
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"
COMP_POINT=${{#COMP_LINE}}
_gpuring "$1"
echo "${{COMPREPLY[*]}}"
"""


@pytest.mark.skipif(not BASH_COMPLETION.exists(), reason="bash-completion is not installed")
@pytest.mark.parametrize("line, offers", [
    ("gpuring re", "record report"),
    ("gpuring record --f", "--format --force --frames"),
    ("gpuring record --format ", "json perfetto"),
    ("gpuring record -f --thr", "--threads"),
    ("gpuring record --period ", ""),
    ("gpuring record -o not", "notes.txt"),
    ("gpuring record -- gpuring-sam", "gpuring-sampler"),
    ("gpuring top --simulate rk35", "rk3568 rk3588"),
    ("gpuring report ", "run.jsonl"),
    ("gpuring-exporter -f p", "perfetto prometheus"),
    ("gpuring-sampler --v", "--version"),
])
def test_offers(tmp_path, line, offers):
    for name in ("notes.txt", "run.jsonl"):
        (tmp_path / name).touch()
    offered = output_of("bash", "-c", PRESS_TAB, "bash", *line.split(" "), cwd=tmp_path,
                        env={"PATH": f"{BUILD}/bin:/usr/bin"})
    assert set(offered.split()) == set(offers.split())
