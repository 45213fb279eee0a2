"""Finding clients in the machine's own /proc."""

import itertools
import os
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from scanning import UNSEEN, Holder, Scanner

# Another run of these tests may hold stand-in nodes at the same moment.
client_ids = itertools.count(os.getpid() * 1000)


@pytest.fixture
def scanner(tmp_path):
    with closing(Scanner(tmp_path)) as started:
        yield started


@pytest.fixture
def start_holder():
    with ExitStack() as stack:
        yield lambda *wrapper: stack.enter_context(closing(Holder(*wrapper)))


def test_an_old_process_that_opens_its_node_late_is_found_by_the_next_scan(scanner, start_holder):
    game, client_id = start_holder(), next(client_ids)
    placeholder = game.ask("os.open('/dev/null', os.O_RDONLY)")
    scanner.settle()
    game.ask(f"os.close({placeholder})")
    assert game.hold(scanner.node, client_id) == int(placeholder)
    assert scanner.scan()[client_id] == (game.pid, True)


def test_a_container_with_a_node_of_its_own_is_watched_too(scanner, start_holder):
    container = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /dev && "$@"', "sh"]
    if subprocess.run([*container, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make a mount namespace")
    game, client_id = start_holder(*container), next(client_ids)
    game.ask("os.mkdir('/dev/dri'), open('/dev/dri/renderD200', 'wb').write(bytes(128))")
    scanner.settle()
    game.hold("/dev/dri/renderD200", client_id)
    assert scanner.scan()[client_id].pid == int(game.ask("os.getpid()"))


def test_the_card_node_counts_but_another_gpu_and_the_sampler_do_not(scanner, start_holder):
    game = start_holder()
    on_card, on_other_gpu, own = itertools.islice(client_ids, 3)
    with open(scanner.node) as held_by_the_parent:
        os.lseek(held_by_the_parent.fileno(), own, os.SEEK_SET)
        game.hold(scanner.nodes / "card1", on_card)
        game.hold(scanner.nodes / "renderD129", on_other_gpu)
        assert scanner.scan().keys() & {on_card, on_other_gpu, own} == {on_card}


def test_a_client_lives_on_in_a_child_when_the_parent_closes_it(scanner, start_holder):
    parent, client_id = start_holder(), next(client_ids)
    fd = parent.hold(scanner.node, client_id)
    scanner.settle()
    child = int(parent.ask("fork()"))
    parent.ask(f"os.close({fd})")
    assert scanner.scan()[client_id].pid == child


def test_a_seat_manager_is_not_charged_for_its_compositor(scanner, start_holder):
    logind, client_id = start_holder(), next(client_ids)
    logind.hold(scanner.nodes / "card1", client_id)
    compositor = int(logind.ask("fork()"))
    logind.ask("open('/proc/self/comm', 'w').write('systemd-logind')")
    assert scanner.scan()[client_id].pid == compositor


def test_a_new_name_shows_in_the_next_scan(scanner, start_holder):
    parent, client_id = start_holder(), next(client_ids)
    parent.hold(scanner.node, client_id)
    child = int(parent.ask("fork()"))
    scanner.settle()
    assert scanner.scan()[client_id].pid == parent.pid
    parent.ask("open('/proc/self/comm', 'w').write('seatd')")
    assert scanner.scan()[client_id].pid == child


def test_a_closed_client_goes_at_once(scanner, start_holder):
    game, client_id = start_holder(), next(client_ids)
    fd = game.hold(scanner.node, client_id)
    assert client_id in scanner.scan()
    game.ask(f"os.close({fd}), os.open('/dev/null', os.O_RDONLY)")
    assert client_id not in scanner.scan()


def test_a_descriptor_that_is_reused_for_another_node_follows_that_node(scanner, start_holder):
    game = start_holder()
    first, on_other_gpu, last = itertools.islice(client_ids, 3)
    fd = game.hold(scanner.node, first)
    for node, client_id, expected in ((scanner.nodes / "renderD129", on_other_gpu, set()),
                                      (scanner.node, last, {last})):
        scanner.settle()
        game.ask(f"os.close({fd})")
        assert game.hold(node, client_id) == fd
        assert scanner.scan().keys() & {first, on_other_gpu, last} == expected


def test_clients_past_the_limit_are_marked_as_unseen(scanner, start_holder):
    first_id = next(client_ids) * 1000
    start_holder().ask(f"[hold({str(scanner.node)!r}, {first_id} + i) for i in range(300)]")
    clients = scanner.scan()
    assert len(clients) == 256
    assert list(clients.values())[-1].pid == UNSEEN


def test_files_kept_for_clients_are_limited_and_are_closed_when_they_go(scanner, start_holder):
    game, first_id = start_holder(), next(client_ids) * 1000

    def kept_files():
        links = Path(f"/proc/{scanner.pid}/fd").iterdir()
        return sum(os.readlink(link).startswith(f"/proc/{game.pid}/") for link in links)

    fds = game.ask(f"[hold({str(scanner.node)!r}, {first_id} + i) for i in range(400)]")
    scanner.scan()
    assert 0 < kept_files() < 512
    game.ask(f"[os.close(fd) for fd in {fds}]")
    scanner.settle()
    assert kept_files() == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give it up")
def test_without_the_right_to_look_the_list_says_that_it_is_incomplete(scanner, start_holder):
    start_holder().hold(scanner.node, next(client_ids))
    scanner.ask("nobody")
    assert [client.pid for client in scanner.scan().values()] == [UNSEEN]
