import pytest

import container
from harness import simctl
from machine import build_package, output_of

DROP_IN_FOLDER = "/etc/systemd/system/gpuring-sampler.service.d"
MODEL_DROP_IN = """[Service]
Environment=GPURING_SIM=/share/board LD_PRELOAD={library}
ReadWritePaths=/share/board
"""


@pytest.fixture(scope="session")
def package():
    return build_package(output_of("dpkg", "--print-architecture"))


@pytest.fixture
def machine(package, tmp_path):
    """A new machine with the package installed."""
    if not container.can_boot():
        pytest.skip("needs systemd, cgroup2 and the right to make namespaces")
    with container.boot(tmp_path) as machine:
        machine.install(package)
        yield machine


@pytest.fixture
def add_gpu(machine):
    """add_gpu("sdm845") shows the installed sampler a simulated board, and changes nothing else."""
    def add(spec):
        simctl("create", machine.share / "board", spec)
        library = machine.run("dpkg --listfiles gpuring | grep libgpuring-sim").strip()
        (machine.share / "model.conf").write_text(MODEL_DROP_IN.format(library=library))
        machine.run("chmod -R a+rwX /share/board\n"
                    f"install -D -t {DROP_IN_FOLDER} /share/model.conf\n"
                    "systemctl daemon-reload")
        return machine.share / "board"

    return add
