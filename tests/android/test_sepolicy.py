"""Our policy compiled together with AOSP's. GPURING_AOSP_SEPOLICY names its system/sepolicy."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import SOURCE

OURS = SOURCE / "android/sepolicy"
AOSP = Path(os.environ.get("GPURING_AOSP_SEPOLICY", "/nonexistent"))
PARTS = """security_classes initial_sids access_vectors global_macros neverallow_macros mls_macros
    mls_decl mls policy_capabilities te_macros ioctl_defines ioctl_macros attributes *.te roles_decl
    roles users initial_sid_contexts fs_use genfs_contexts port_contexts""".split()
SETTINGS = """mls_num_sens=1 mls_num_cats=1024 target_arch=arm64 target_full_treble=true
    target_compatible_property=true target_treble_sysprop_neverallow=true
    target_enforce_sysprop_owner=true target_enforce_debugfs_restriction=true
    target_board_api_level=202504""".split()
PLATFORM = ["flagging", "public", "private", "vendor"]
VISIBLE_TO_VENDORS = ["flagging", "reqd_mask", "public", "vendor"]
PARSE = "checkpolicy -M -C -c 30 -o policy.cil policy.conf"
LINK = "secilc -m -M true -G -c 30 -o policy -f /dev/null policy.cil"  # checks every neverallow

pytestmark = pytest.mark.skipif(not AOSP.is_dir(), reason="GPURING_AOSP_SEPOLICY is not set")


def compile_policy(folder, aosp_folders, variant="user", extra_rules="", steps=(PARSE, LINK)):
    """Returns the compiler's complaints."""
    (folder / "extra.te").write_text(extra_rules + "\n")
    folders = [AOSP / name for name in aosp_folders] + [OURS, folder]
    files = [path for part in PARTS for each in folders for path in sorted(each.glob(part))]
    settings = [f"-D{setting}" for setting in [*SETTINGS, f"target_build_variant={variant}"]]
    with open(folder / "policy.conf", "w") as text:
        subprocess.run(["m4", "--fatal-warnings", "-s", *settings, *files], stdout=text, check=True)
    for step in steps:
        result = subprocess.run(step.split(), cwd=folder, capture_output=True, text=True)
        if result.returncode:
            return result.stdout + result.stderr
    return ""


@pytest.mark.parametrize("variant", ["user", "userdebug"])
def test_breaks_no_neverallow(tmp_path, variant):
    assert compile_policy(tmp_path, PLATFORM, variant) == ""
    subprocess.run(["setfiles", "-c", tmp_path / "policy", OURS / "file_contexts"], check=True)


def test_uses_only_what_vendors_may(tmp_path):
    assert compile_policy(tmp_path, VISIBLE_TO_VENDORS, steps=[PARSE]) == ""


@pytest.mark.parametrize("right", ["capability sys_ptrace", "capability2 perfmon"])
def test_aosp_forbids_what_the_sampler_goes_without(tmp_path, right):
    rule = f"allow vendor_gpuring_sampler self:{right};"
    assert "neverallow check failed" in compile_policy(tmp_path, PLATFORM, extra_rules=rule)


def test_grants_each_step_from_boot_to_trace(tmp_path):
    """A neverallow for each need: the compiler must find every one of them broken."""
    needs = [("init", "vendor_gpuring_socket", "sock_file", "create"),
             ("vendor_init", "vendor_gpuring_state", "dir", "create"),
             ("vendor_init", "vendor_sysfs_gpuring_switch", "file", "setattr"),
             ("vendor_gpuring_sampler", "vendor_sysfs_gpuring_switch", "file", "write"),
             ("vendor_gpuring_sampler", "self", "unix_stream_socket", "listen"),
             ("vendor_gpuring_exporter", "vendor_gpuring_sampler", "unix_stream_socket",
              "connectto"),
             ("vendor_gpuring_exporter", "vendor_gpuring_sampler_tmpfs", "file", "map"),
             ("vendor_gpuring_exporter", "traced", "unix_stream_socket", "connectto"),
             ("shell", "same_process_hal_file", "file", "execute"),
             ("shell", "debug_prop", "property_service", "set")]
    rules = "\n".join("neverallow {} {}:{} {};".format(*need) for need in needs)
    complaints = compile_policy(tmp_path, PLATFORM, extra_rules=rules)
    assert sorted(re.findall(r"\(neverallow (\w+) (\w+) \((\w+) \((\w+)\)", complaints)) == sorted(
        needs)
