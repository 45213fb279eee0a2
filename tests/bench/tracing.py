"""What tracing costs an application: tracepoints off and on, beside LTTng-UST, and --frames."""

import os
import re
import shutil
import statistics
import subprocess

from graphics import frames_library, software_env, x_server
from harness import Board, program

EVENTS = {"paced": 200_000, "flat-out": 5_000_000}
# A session daemon of its own, in namespaces that end with the program.
LTTNG_SESSION = """set -e
mount -t tmpfs none /run; mount -t tmpfs none /dev/shm; export LTTNG_HOME=/run
lttng-sessiond --daemonize --no-kernel --group root
{ lttng create bench --output /run/trace; lttng enable-channel -u --subbuf-size 1M events
  lttng enable-event -u -c events bench:draw; lttng start; } >&2
"$@"
lttng destroy >&2; test "$(du -sk /run/trace | cut -f1)" -gt 4000"""
NAMESPACES = ["unshare", "--map-root-user", "--mount", "--pid", "--fork"]


def output_of(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def medians(bench, **contenders):
    return {name: statistics.median(results)
            for name, results in bench.take_turns(**contenders).items()}


def time_disabled(bench, env):
    cost = output_of(program("tracepoint_gpuring"), "off", 500_000_000,
                     env={**env, "BENCH_TRACEPOINTS": "-all"})
    bench.report("disabled tracepoint, with its loop", float(cost), "ns")
    if not shutil.which("valgrind"):
        return bench.skip("its branches", "valgrind is not installed")

    def count(events):
        log = subprocess.run(["valgrind", "--tool=cachegrind", "--branch-sim=yes",
                              "--cachegrind-out-file=/dev/null", program("tracepoint_gpuring"),
                              "off", str(events)], env={**env, "BENCH_TRACEPOINTS": "-all"},
                             capture_output=True, text=True).stderr.replace(",", "")
        return [int(re.search(rf"{key}:\s+(\d+)", log)[1]) for key in ("Branches", "Mispredicts")]

    branches, misses = ((more - fewer) / 1e6 for fewer, more in zip(count(10**6), count(2 * 10**6)))
    bench.report("its branches, beside the loop's own", round(branches - 1, 1), "", at_most=1)
    bench.report("its mispredictions, with the loop's", misses, "")


def time_enabled(bench, env):
    peer = program("tracepoint_lttng")
    has_peer = (os.path.exists(peer) and shutil.which("lttng-sessiond")
                and subprocess.run([*NAMESPACES, "true"]).returncode == 0)
    for pace, events in EVENTS.items():
        def ours(**more):
            return float(output_of(program("tracepoint_gpuring"), pace, events, env={**env,
                                                                                     **more}))

        def theirs():
            return float(output_of(*NAMESPACES, "sh", "-c", LTTNG_SESSION, "sh", peer, pace,
                                   events))

        cost = medians(bench, gpu=ours, cpu=lambda: ours(BENCH_CPU_CLOCK="1"),
                       **({"lttng": theirs} if has_peer else {}))
        bench.report(f"{pace}: enabled tracepoint, with its submission and read-back", cost["gpu"],
                     "ns")
        if has_peer:
            bench.report(f"{pace}: LTTng-UST", cost["lttng"], "ns")
            bench.report(f"{pace}: gpuring / LTTng-UST", cost["gpu"] / cost["lttng"], "times",
                         at_most=0.5)
            bench.report(f"{pace}: the same if our callback reads the CPU's clock",
                         cost["cpu"] / cost["lttng"], "times")
        else:
            bench.skip("LTTng-UST", "needs liblttng-ust-dev, lttng-tools and user namespaces")


def glmark2_cpu_us(env, frames=300):
    """The CPU time for each frame, in all of its threads, the software GPU's included."""
    command = ["glmark2-es2", "-s", "800x600", "-b", f"shading:nframes={frames}:duration=600"]
    child = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    assert child.returncode == 0
    return (usage.ru_utime + usage.ru_stime) * 1e6 / frames


def time_frames(bench, env):
    if not (shutil.which("glmark2-es2") and shutil.which("Xvfb")):
        return bench.skip("--frames", "needs glmark2-es2 and Xvfb")
    with x_server() as display:
        plain = software_env(env, DISPLAY=display)
        timed = {**plain, "LD_PRELOAD": frames_library()}
        added_us = float(output_of(program("frame_cost"), env=timed)) / 1000
        scene = medians(bench, plain=lambda: glmark2_cpu_us(plain),
                        timed=lambda: glmark2_cpu_us(timed))
    bench.report("--frames: CPU time added to a frame, the driver's query included", added_us, "us")
    bench.report("glmark2's shading scene at 800x600 on llvmpipe", scene["plain"], "us/frame")
    bench.report("--frames: that time in such a frame", 100 * added_us / scene["plain"], "%",
                 at_most=1)
    bench.report("the scene with / without --frames, noise included",
                 scene["timed"] / scene["plain"],
                 "times")


def run(bench):
    with Board("rk3568") as board:
        socket = board.folder / "events.sock"
        board.start_sampler()
        exporter = board.start("gpuring-exporter", "--format", "json", "--period", "1s",
                               "--events-socket", socket, stdout=subprocess.DEVNULL)
        exporter.wait_for(socket.exists, "the collector")
        env = {**os.environ, "GPURING_EVENTS": str(socket)}
        time_disabled(bench, env)
        time_enabled(bench, env)
        time_frames(bench, env)
