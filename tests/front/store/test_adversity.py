"""When the machine is against it: a clear message, and no stored work lost."""

import os
import random
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest
from support import BUILD
from support.product import PROGRAM

HAS_NAMESPACES = subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode == 0
needs_namespaces = pytest.mark.skipif(not HAS_NAMESPACES, reason="no user namespaces to mount in")


@pytest.fixture
def worked(vitrine, tour):
    """A store with the user's work in it, which must still be there afterwards."""
    vitrine.run("annotate", tour, "main", "--comment", "my work")
    yield vitrine
    assert "my work" in vitrine.text("decompile", tour, "main")
    with closing(sqlite3.connect(vitrine.home / "vitrine.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def in_namespace(vitrine, script, *arguments):
    env = vitrine.env | {"PATH": os.environ["PATH"], "V": str(PROGRAM)}
    command = ["unshare", "-rm", "bash", "-c", script, "bash", *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert "Sanitizer" not in done.stderr and "worker crashed" not in done.stderr, done.stderr
    return done


@needs_namespaces
@pytest.mark.parametrize("room", [0, 40_000])
def test_a_full_disk_is_named(worked, tour, tmp_path, room):
    (small := tmp_path / "small").mkdir()
    script = f"""set -e; kept=$VITRINE_HOME; export VITRINE_HOME={small}/store
        mount -t tmpfs -o size=2m none {small}; cp -a $kept $VITRINE_HOME
        head -c {room} /dev/zero > {small}/room; cat /dev/zero > {small}/filler 2>/dev/null || true
        rm {small}/room
        $V open /bin/bash >/dev/null && exit 9
        $V annotate $1 main --comment "$(printf %4000s too much)" >/dev/null && exit 9
        rm -r $kept; cp -a $VITRINE_HOME $kept"""
    done = in_namespace(worked, script, tour)
    assert done.returncode == 0, done.stderr
    messages = done.stderr.splitlines()
    assert len(messages) >= 2 and all("No space left" in message for message in messages)


@needs_namespaces
def test_a_read_only_store_is_named(worked, tour):
    script = (
        """mount --bind -o ro $VITRINE_HOME $VITRINE_HOME && $V annotate $1 main --name other"""
    )
    message = in_namespace(worked, script, tour).stderr
    assert "read-only" in message.lower() and str(worked.home) in message and "--home" in message


def test_a_locked_store_can_be_read_and_a_write_waits_for_it(worked, tour):
    with closing(sqlite3.connect(worked.home / "vitrine.db", isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        assert "my work" in worked.text("decompile", tour, "main")
        writer = worked.start("annotate", tour, "announce", "--name", "say")
        time.sleep(0.3)
        assert writer.poll() is None
    assert writer.wait() == 0
    assert "say(" in worked.text("decompile", tour, "main")


def test_a_kill_at_any_moment_of_a_first_triage_leaves_a_usable_store(worked, tour, tmp_path):
    chance, start = random.Random(4), time.monotonic()
    verdict = worked.ask("triage", tour, "--fresh")["verdict"]
    seconds = time.monotonic() - start
    for number in range(10):
        (path := tmp_path / f"copy-{number}").write_bytes(tour.read_bytes() + bytes(1 + number))
        victim = worked.start("triage", path)
        time.sleep(chance.uniform(0, seconds))
        victim.kill()
        victim.communicate()
        assert worked.ask("report", path)["verdict"] == verdict


@needs_namespaces
def test_it_works_without_user_namespaces(vitrine, tour):
    script = """echo 0 > /proc/sys/user/max_user_namespaces && ! unshare -U true &&
        setpriv --bounding-set=-all --inh-caps=-all $V triage $1"""
    assert "benign" in in_namespace(vitrine, script, tour).stdout


@pytest.mark.skipif(os.geteuid() != 0, reason="every test runs as an ordinary user already")
def test_it_works_as_an_ordinary_user():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        for program in ("vitrine", "vitrine-worker"):
            shutil.copy(BUILD / program, folder)
        command = [folder / "vitrine", "triage", "/bin/true"]
        nobody = {"user": 65534, "group": 65534, "extra_groups": [], "env": {"HOME": name}}
        assert "benign" in subprocess.check_output(command, text=True, **nobody)
