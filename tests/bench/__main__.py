"""Times each feature beside its yardstick, in one run. Exits with 1 if a target is missed."""

import argparse
import importlib
import shutil
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
sys.path.append(str(FOLDER.parent / "e2e"))

from measure import Bench  # noqa: E402

TOPICS = sorted(path.stem for path in FOLDER.glob("*.py") if "\ndef run(bench" in path.read_text())

parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"default: {' '.join(TOPICS)}")
parser.add_argument("--seconds", type=float, default=2, help="the length of a round (default 2)")
parser.add_argument("--rounds", type=int, default=5, help="figures are their median (default 5)")
parser.add_argument("--pps-producer", default=shutil.which("pps-producer"), metavar="PATH",
                    help="Mesa's producer, to compare with (default: from PATH)")
arguments = parser.parse_args()
if unknown := set(arguments.topics) - set(TOPICS):
    parser.error(f"no topic {unknown.pop()}; choose from {', '.join(TOPICS)}")

bench = Bench(arguments.seconds, arguments.rounds, arguments.pps_producer)
for topic in arguments.topics or TOPICS:
    print(topic, flush=True)
    importlib.import_module(topic).run(bench)
if bench.missed:
    sys.exit(f"missed: {'; '.join(bench.missed)}")
