"""--restrict-path."""

import os
import re
import shutil
import threading

import pytest
from support.mcp import Client


@pytest.fixture
def inside(tmp_path):
    (folder := tmp_path / "inside").mkdir()
    (folder / "note").write_text("a public note")
    return folder


@pytest.fixture
def secret(tmp_path):
    (folder := tmp_path / "inside-not").mkdir()
    (folder / "note").write_text("a private secret")
    return folder / "note"


def test_no_spelling_of_a_path_leads_outside(vitrine, inside, secret):
    (inside / "link").symlink_to(secret)
    (inside / "folder").symlink_to(secret.parent)
    (inside / "own").symlink_to("note")
    with Client(vitrine, "--restrict-path", inside, cwd=secret.parent) as server:
        for path in ("note", "own", "../inside/note"):
            assert "public" in server.call("strings", binary=f"{inside}/{path}")
        for path in ("link", "folder/note", "../inside-not/note", "../inside-not/absent"):
            refusal = server.call("strings", binary=f"{inside}/{path}", fails=True)
            assert "--restrict-path allows, or does not exist" in refusal
        assert "public" in server.call("strings", binary="note"), "the stored one, not ./note"
        assert "is a folder" in server.call("strings", binary=str(inside), fails=True)


def test_a_swap_between_check_and_open_does_not_lead_outside(vitrine, inside, secret):
    is_over = threading.Event()

    def swap():
        while not is_over.is_set():
            for target in (inside, secret.parent):
                (inside / "next").symlink_to(target)
                os.replace(inside / "next", inside / "folder")

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        with Client(vitrine, "--restrict-path", inside) as server:
            call = {"name": "strings", "arguments": {"binary": f"{inside}/folder/note"}}
            answers = " ".join(str(server.request("tools/call", **call)) for _ in range(400))
    finally:
        is_over.set()
        swapper.join()
    assert "public" in answers and "--restrict-path" in answers and "secret" not in answers
    assert vitrine.ask("binaries")["total"] == 1


def test_what_was_stored_from_outside_stays_hidden(vitrine, inside, secret):
    sha256 = vitrine.ask("info", secret)["sha256"]
    with Client(vitrine) as server:
        job = re.search(r"job=(\w+)", server.call("strings", binary=sha256, background=True))[1]
        assert "secret" in server.call("binaries", job=job)
    with Client(vitrine, "--restrict-path", inside, "--restrict-path", vitrine.home) as server:
        for reference in (
            "note",
            "notte",
            sha256,
            sha256[:8],
            secret,
            vitrine.home / "samples" / sha256,
        ):
            assert "did you mean" not in server.call("strings", binary=str(reference), fails=True)
            server.call("delete", binary=str(reference), fails=True)
        assert "note" not in server.call("binaries")
        assert "no job" in server.call("binaries", job=job, fails=True)


@pytest.mark.parametrize("writer", [["triage", "--transcript"], ["annotate", "--export"]])
def test_nothing_is_written_outside(vitrine, inside, secret, tour, writer):
    command = [writer[0], shutil.copy(tour, inside), "--restrict-path", inside, writer[1]]
    (inside / "link").symlink_to(secret.parent / "new")
    for path in (secret.parent / "new", inside / "../inside-not/new", inside / "link"):
        assert "--restrict-path" in vitrine.refusal(*command, path)
    assert not (secret.parent / "new").exists()
    vitrine.run(*command, inside / "new")
    assert (inside / "new").read_text().startswith("{")


def test_the_variable_takes_a_list_that_flags_replace(vitrine, inside, secret):
    vitrine.env["VITRINE_RESTRICT_PATH"] = f"{inside}:{secret.parent}"
    assert "secret" in vitrine.text("strings", secret)
    vitrine.refusal("strings", secret, "--restrict-path", inside)
    for nothing in ("", inside / "absent"):
        assert "exists" in vitrine.refusal("binaries", "--restrict-path", nothing, status=2)
