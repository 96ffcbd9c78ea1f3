"""Each attempt is also made outside the sandbox, to show that only the sandbox stops it."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import BUILD
from support.mcp import Client
from support.product import PROGRAM


def attempt(mode, action, argument=4096):
    command = [BUILD / "tests/probe_sandbox", mode, action, str(argument)]
    return subprocess.check_output(command, text=True, timeout=20).strip()


@pytest.mark.parametrize("action", ["read", "create", "stat", "remove"])
def test_files_are_out_of_reach(tmp_path, action):
    (path := tmp_path / "private").write_text("mine")
    assert attempt("confined", action, path) == "EPERM"
    assert attempt("free", action, path) == "done"


@pytest.mark.parametrize(
    "action", ["local-socket", "network-socket", "fork", "make-code", "set-limit"]
)
def test_no_socket_process_code_or_limit_can_be_made(action):
    assert attempt("confined", action) == "EPERM"
    assert attempt("free", action) == "done"


def test_descriptors_come_only_on_the_channel_and_none_can_be_sent():
    """The probe has no socket, so a call that is let through finds none."""
    assert attempt("confined", "receive-message", 3) == "EBADF"
    for action, descriptor in (("receive-message", 4), ("send-message", 3)):
        assert attempt("confined", action, descriptor) == "EPERM"
        assert attempt("free", action, descriptor) == "EBADF"


def test_no_program_can_be_started(tmp_path):
    (script := tmp_path / "script").write_text("#!/bin/sh\necho started\n")
    script.chmod(0o700)
    assert attempt("confined", "execute", script) == "EPERM"
    assert attempt("free", "execute", script) == "started"


@pytest.mark.parametrize("action", ["signal", "signal-thread"])
def test_no_other_process_can_be_signalled(action):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        assert attempt("confined", action, other.pid) == "EPERM"
        assert other.poll() is None
        assert attempt("free", action, other.pid) == "done"
        assert other.wait(20) == -signal.SIGTERM


def test_threads_still_run():
    assert attempt("confined", "threads") == "done"


@pytest.mark.skipif("sanitize" in BUILD.name, reason="AddressSanitizer needs all addresses")
def test_memory_is_limited():
    assert attempt("confined", "reserve", 2 << 30) == "ENOMEM"
    assert attempt("confined", "reserve", 2 << 20) == "done"


def test_the_real_worker_is_confined_and_inherits_nothing(vitrine, tour, tmp_path):
    with open(tmp_path / "stray", "w") as stray, Client(vitrine, pass_fds=[stray.fileno()]) as mcp:
        mcp.call("functions", binary=str(tour))
        mcp.call("extract", binary=str(tour), target="main", size=8)
        [worker] = [Path(f"/proc/{pid}") for pid in mcp.workers()]
        status = dict(line.split(":\t") for line in (worker / "status").read_text().splitlines())
        own = Path("/proc/self/status").read_text().split("Seccomp_filters:")[1].split()[0]
        assert int(status["Seccomp_filters"]) == int(own) + 1
        assert status["NoNewPrivs"] == "1"
        assert (worker / "environ").read_bytes() == b""
        held = sorted(os.readlink(link).split(":")[0] for link in (worker / "fd").iterdir())
        [snapshot] = map(str, vitrine.home.glob("cache/*/*"))
        assert held == sorted(["/dev/null", "/dev/null", "pipe", "socket", snapshot])


def test_a_worker_dies_with_its_parent_even_if_it_is_not_listening(vitrine, tour):
    with Client(vitrine) as mcp:
        mcp.call("info", binary=str(tour))
        [worker] = mcp.workers()
        os.kill(worker, signal.SIGSTOP)
        mcp.process.kill()
        mcp.process.wait()
    for _ in range(400):
        try:
            if ") Z " in Path(f"/proc/{worker}/stat").read_text():
                return
        except (FileNotFoundError, ProcessLookupError):
            return
        time.sleep(0.05)
    os.kill(worker, signal.SIGKILL)
    pytest.fail("the worker outlived its parent")


def test_without_a_sandbox_nothing_is_read_unless_the_user_says_so(vitrine, tour):
    command = [BUILD / "tests/probe_without_seccomp", PROGRAM, "info", tour]
    refused = subprocess.run(command, env=vitrine.env, capture_output=True, text=True)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "sandbox cannot start" in refused.stderr and "--no-sandbox" in refused.stderr
    assert b"ELF" in subprocess.check_output([*command, "--no-sandbox"], env=vitrine.env)


@pytest.mark.parametrize(
    ("stopped", "ability"), list(enumerate(["open a file", "use the network", "start a program"]))
)
def test_a_sandbox_that_is_not_enforced_is_refused(vitrine, tour, stopped, ability):
    command = [BUILD / "tests/probe_hollow_seccomp", str(stopped), PROGRAM, "info", tour]
    refused = subprocess.run(command, env=vitrine.env, capture_output=True, text=True)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert f"does not hold (a worker in it could {ability})" in refused.stderr
    assert not list(vitrine.home.glob(".vitrine-bait*"))
