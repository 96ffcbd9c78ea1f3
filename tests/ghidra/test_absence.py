"""Without Ghidra, or with one that cannot work. These need none to be installed."""

import fcntl
import json

import pytest


def install(folder, version, least_java=21):
    """As much of an installation as finding it looks at."""
    (folder / "Ghidra").mkdir(parents=True)
    properties = f"application.version={version}\napplication.java.min={least_java}\n"
    (folder / "Ghidra/application.properties").write_text(properties)
    return folder


def finding(vitrine, name, *arguments):
    checks = json.loads(vitrine.text("doctor", "--json", *arguments))["checks"]
    return next(f"{each['status']}: {each['finding']}" for each in checks if each["name"] == name)


def test_the_error_says_how_to_get_it_and_nothing_is_remembered(vitrine, tour):
    assert "ghidra/releases" in vitrine.refusal("open", tour, "--engine", "ghidra")
    assert vitrine.ask("functions", tour)["engine"] == "native"
    assert finding(vitrine, "ghidra").startswith("skipped")
    assert "failed   ghidra" in vitrine.run("doctor", "--engine", "ghidra", status=1).stdout
    vitrine.env["VITRINE_ENGINE"] = "gidra"
    assert "auto, native or ghidra" in vitrine.refusal("functions", tour, status=2)


def test_evidence_needs_no_ghidra_whichever_engine_is_chosen(vitrine, tour, tmp_path):
    vitrine.env["VITRINE_ENGINE"] = "ghidra"
    assert vitrine.ask("info", tour)["format"] == "elf"
    assert "capabilities" in vitrine.ask("capabilities", tour)
    (tmp_path / "notes").write_text("no program at all")
    assert vitrine.ask("strings", tmp_path / "notes")["total"] == 1


def test_a_processor_that_only_ghidra_has_points_to_it(vitrine, toolchain):
    program = toolchain.build("void _start(void) { for (;;); }", "elf-riscv")
    assert "GHIDRA_INSTALL_DIR" in vitrine.refusal("decompile", program, "entry")


@pytest.mark.parametrize(
    ("version", "words"),
    [(None, "is no Ghidra"), ("11.2.1", "too old"), ("11.3", "no native decompiler")],
)
def test_doctor_names_what_is_wrong_with_an_installation(vitrine, tmp_path, version, words):
    folder = install(tmp_path / "ghidra", version) if version else tmp_path
    assert finding(vitrine, "ghidra", "--ghidra-dir", folder).startswith("warning")
    assert words in finding(vitrine, "ghidra", "--ghidra-dir", folder)


def test_the_newest_in_the_home_folder_is_found_and_needs_its_own_java(vitrine, tmp_path):
    del vitrine.env["GHIDRA_INSTALL_DIR"]
    vitrine.env["HOME"] = str(tmp_path)
    install(tmp_path / "ghidra_99.9_PUBLIC", "99.9")
    newest = install(tmp_path / "ghidra/ghidra_99.10_PUBLIC", "99.10", least_java=900)
    for platform in ("linux_x86_64", "linux_arm_64"):
        (newest / f"Ghidra/Features/Decompiler/os/{platform}/decompile").mkdir(parents=True)
    assert finding(vitrine, "ghidra").startswith(f"ok: 99.10 in {newest}")
    assert "needs a JDK 900" in finding(vitrine, "jdk")


def test_only_a_lock_that_is_held_and_not_by_a_worker_keeps_a_binary(vitrine, tour):
    project = vitrine.home / "ghidra/projects" / vitrine.ask("info", tour)["sha256"]
    project.mkdir(parents=True)
    (project / "vitrine.lock").touch()
    with (project / "vitrine.lock~").open("w") as lock, (project / "turn").open("w") as turn:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "open in Ghidra" in vitrine.refusal("delete", tour.name)
        fcntl.lockf(turn, fcntl.LOCK_EX)
        assert vitrine.ask("delete", tour.name)["deleted"]
