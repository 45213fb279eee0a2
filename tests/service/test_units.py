"""The shipped units, under the real systemd."""

import json
import re
import shutil

import pytest

from harness import SOURCE, json_lines, simctl
from machine import MEMBER, OUTSIDER, select_lines, wait_until
from traces import Trace

SAMPLER, EXPORTER, PROMETHEUS = "gpuring-sampler", "gpuring-exporter", "gpuring-prometheus"
CAP_DAC_OVERRIDE, CAP_SYS_PTRACE, CAP_SYS_ADMIN, CAP_PERFMON = 1, 19, 21, 38
EXPORT = "gpuring-exporter --format json --counters '*'"
TRACE_CONFIG = """buffers { size_kb: 4096 } duration_ms: 1500
data_sources { config { name: "gpu.counters" gpu_counter_config { counter_period_ns: 10000000 } } }
"""


def truth_of(board):
    return json.loads(simctl("truth", board, 0))


def statuses_of_sampler(machine):
    """/proc/PID/status of the sampler and of its keeper."""
    main = machine.unit_property(SAMPLER, "MainPID")
    keeper = machine.run(f"cat /proc/{main}/task/{main}/children").strip()
    return [dict(re.findall(r"(\w+):\t(.*)", machine.run(f"cat /proc/{pid}/status")))
            for pid in (main, keeper)]


def start_counting(machine):
    export = machine.start(EXPORT)
    export.wait_for("sample", 2)
    return export


def wait_for_restart(machine, unit, pid):
    wait_until(lambda: machine.unit_property(unit, "MainPID") not in (pid, "0") and
               machine.unit_property(unit, "ActiveState") == "active", f"{unit} restarts")


def test_units_are_valid_and_confined(machine):
    for unit, limit in ((SAMPLER, 2.5), (EXPORTER, 1.0), (PROMETHEUS, 1.0)):
        verdict = machine.attempt(f"systemd-analyze verify --man=no {unit}.service")
        assert (verdict.returncode, verdict.stderr) == (0, "")
        report = machine.run(f"systemd-analyze security {unit}.service")
        assert float(re.search(r"Overall exposure level .*: ([\d.]+)", report)[1]) <= limit


def test_only_the_socket_runs_until_a_member_connects(machine, add_gpu):
    add_gpu("rk3568")
    states = machine.run(f"systemctl is-enabled {SAMPLER}.socket {SAMPLER} {EXPORTER} {PROMETHEUS}")
    assert states.split() == ["enabled", "disabled", "disabled", "disabled"]
    assert machine.run("stat -c '%a %U %G' /run/gpuring/sampler.sock") == "660 root gpuring\n"
    refusal = machine.attempt(f"{EXPORT} --duration 100ms", OUTSIDER)
    assert refusal.returncode == 1 and "group" in refusal.stderr
    assert machine.unit_property(SAMPLER, "ActiveState") == "inactive"
    start_counting(machine)
    assert machine.unit_property(SAMPLER, "ActiveState") == "active"


def test_the_socket_stays_when_the_sampler_no_longer_starts_at_boot(machine):
    machine.run(f"systemctl enable {SAMPLER}; systemctl disable {SAMPLER}")
    assert machine.unit_property(f"{SAMPLER}.socket", "UnitFileState") == "enabled"


def test_only_the_keeper_has_capabilities(machine, add_gpu):
    add_gpu("rk3568")
    start_counting(machine)
    main, keeper = statuses_of_sampler(machine)
    assert "0" not in main["Uid"].split()
    assert int(main["CapPrm"], 16) == 0
    assert int(main["Seccomp_filters"]) == int(keeper["Seccomp_filters"]) + 1
    assert int(keeper["CapPrm"], 16) == sum(
        1 << each for each in (CAP_DAC_OVERRIDE, CAP_SYS_PTRACE, CAP_SYS_ADMIN, CAP_PERFMON))


def test_a_mali_counts_under_the_manuals_override(machine, add_gpu):
    override = re.search("```ini(.*?)```", (SOURCE / "docs/security.md").read_text(), re.DOTALL)
    (machine.share / "override.conf").write_text(override[1])
    machine.run(f"install -D -t /etc/systemd/system/{SAMPLER}.service.d /share/override.conf")
    add_gpu("rk3568")
    start_counting(machine)
    _, keeper = statuses_of_sampler(machine)
    assert int(keeper["CapPrm"], 16) == 1 << CAP_DAC_OVERRIDE | 1 << CAP_SYS_PTRACE


@pytest.mark.parametrize("soc", ["sdm845", "sm8550"])
def test_adreno_can_be_attached_again_and_again(machine, add_gpu, soc):
    board = add_gpu(f"{soc},capabilities=on")
    for _ in range(3):
        export = start_counting(machine)
        assert truth_of(board)["sysprof"] == (soc == "sdm845")  # a stream needs none
        export.wait_until(lambda: any(sample["values"].get("gpu_busy")
                                      for sample in export.lines("sample")), "the GPU is busy")
        export.stop()
        assert not export.lines("gap")
        wait_until(lambda: not truth_of(board)["sysprof"], "SYSPROF is off")
    assert machine.unit_property(SAMPLER, "NRestarts") == "0"


def test_adreno_on_linux_6_12_needs_cap_sys_admin(machine, add_gpu):
    add_gpu("sdm845,capabilities=on")
    machine.run(f"sed -i '/^[A-Z]/s/ CAP_SYS_ADMIN//' /usr/lib/systemd/system/{SAMPLER}.service\n"
                "systemctl daemon-reload")
    output = machine.attempt(f"{EXPORT} --duration 300ms", MEMBER).stdout
    assert not select_lines(json_lines(output), "sample")
    assert select_lines(json_lines(output), "gap")[0]["cause"] == "denied"


def test_a_hung_daemon_is_restarted(machine, add_gpu):
    add_gpu("rk3568")
    units = (SAMPLER, EXPORTER, PROMETHEUS)
    machine.run("sed -i 's/^WatchdogSec=30/WatchdogSec=2\\nWatchdogSignal=SIGKILL/' "
                "/usr/lib/systemd/system/gpuring-*.service\n"
                f"systemctl daemon-reload; systemctl start {' '.join(units)}")
    pids = {unit: machine.unit_property(unit, "MainPID") for unit in units}
    for unit in units:
        fed = machine.unit_property(unit, "WatchdogTimestampMonotonic")
        wait_until(lambda: machine.unit_property(unit, "WatchdogTimestampMonotonic") != fed,
                   f"{unit} feeds the watchdog")
        assert machine.unit_property(unit, "MainPID") == pids[unit]
    machine.run(f"kill -STOP {' '.join(pids.values())}")
    for unit in units:
        wait_for_restart(machine, unit, pids[unit])


def test_a_misspelt_setting_stops_the_sampler_and_is_named(machine):
    machine.run("""echo '{"histroy": "5m"}' >/etc/gpuring/config.json""")
    assert machine.attempt(f"systemctl start {SAMPLER}").returncode
    wait_until(lambda: "histroy" in machine.run(f"journalctl -u {SAMPLER}"), "the key is logged")


@pytest.mark.skipif(not shutil.which("traced"), reason="traced is not installed")
def test_a_trace_is_recorded_through_traced(machine, add_gpu):
    """traced runs as under Debian's own unit: as a transient user, in /run/perfetto."""
    add_gpu("rk3568")
    service, perfetto = shutil.which("traced"), shutil.which("perfetto")
    if machine.attempt(f"{service} --version").returncode:
        pytest.skip("traced is not on the root file system")
    # The capability only lets it start from a private home folder.
    machine.run(f"systemctl enable --now {EXPORTER}\n"
                "systemd-run -p DynamicUser=yes -p RuntimeDirectory=perfetto -p UMask=0 "
                f"-p AmbientCapabilities=CAP_DAC_READ_SEARCH {service}")
    wait_until(lambda: "gpu.counters" in machine.attempt(f"{perfetto} --query").stdout,
               "the exporter registers")
    (machine.share / "config").write_text(TRACE_CONFIG)
    machine.run(f"{perfetto} --txt -c /share/config -o /share/trace")
    busy = Trace(machine.share / "trace").counters()["gpu_busy"]
    assert any(0 < percent <= 100 for _, percent in busy)


def test_any_user_can_reach_the_events_socket(machine):
    events = "/run/gpuring-exporter/events.sock"
    machine.run(f"""echo '{{"events_socket": "{events}"}}' >/etc/gpuring/config.json\n"""
                f"systemctl start {EXPORTER} {PROMETHEUS}")
    assert machine.attempt(f"test -S {events} -a -w {events}", OUTSIDER).returncode == 0


def test_prometheus_metrics_are_readable_while_the_unit_runs(machine, add_gpu):
    add_gpu("rk3568")
    metrics = "/run/gpuring-prometheus/gpuring.prom"
    machine.run(f"""echo '{{"period": "200ms"}}' >/etc/gpuring/config.json\n"""
                f"systemctl enable --now {PROMETHEUS}")
    wait_until(lambda: "gpuring_up 1" in machine.attempt(f"cat {metrics}", OUTSIDER).stdout,
               "the metrics appear")
    machine.run(f"systemctl stop {PROMETHEUS}")
    assert machine.attempt(f"test -e {metrics}").returncode == 1
