"""The installed program, its manual and its completions."""

import os
import re
import subprocess
import tarfile

import pytest
from support import BUILD, ROOT
from support.engine import output

plain_build_only = pytest.mark.skipif(
    BUILD.name != "build", reason="packages are made of the plain build"
)


def verdict_from(program, tmp_path):
    command = [program, "triage", "/bin/ls"]
    env = {"HOME": str(tmp_path)}
    return subprocess.check_output(command, env=env, cwd="/", text=True).split()[1]


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return folder


@plain_build_only
def test_each_package_works_outside_the_checkout(packages, tmp_path):
    [deb], [tarball] = packages.glob("*.deb"), packages.glob("*.tar.gz")
    depends = output("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ("libcurl4", "libseccomp2", "libzydis"))
    output("dpkg-deb", "--extract", deb, tmp_path / "root")
    assert verdict_from(tmp_path / "root/usr/bin/vitrine", tmp_path) == "benign"
    assert not (tmp_path / "root/usr/lib").exists()
    notices = tmp_path / "root/usr/share/doc/vitrine/notices"
    assert (notices / "libyara-dev").stat().st_size
    assert "LLVM Exceptions" in next(notices.glob("libc++abi*")).read_text()

    with tarfile.open(tarball) as archive:
        archive.extractall(tmp_path / "tar")
    [program] = tmp_path.glob("tar/*/bin/vitrine")
    assert verdict_from(program, tmp_path / "tar") == "benign"
    found = dict(re.findall(r"(\S+) => (\S+)", output("ldd", f"{program}-worker")))
    assert all(str(tmp_path) in found[name] for name in found if re.search("Zy|capstone", name))


def test_the_man_page_has_every_command_and_flag():
    command = ["man", "--warnings", "--local-file", BUILD / "vitrine.1"]
    shown = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"LANG": "C"})
    assert not shown.stderr
    manual = (ROOT / "docs/tools.md").read_text()
    words = re.findall(r"^## ([a-z_]+)$", manual, re.M) + re.findall(r"\| `(--[a-z-]+)", manual)
    assert len(words) > 100 and not [word for word in words if word not in shown.stdout]


def completions(shell, line):
    folder = ROOT / "packaging/completions"
    words = " ".join(f"'{word}'" for word in line.split(" "))
    script = {
        "bash": f"source {folder}/vitrine; COMP_WORDS=({words}); COMP_CWORD={line.count(' ')}; "
        '_vitrine; printf "%s\\n" "${COMPREPLY[@]}"',
        "zsh": f"words=({words}); CURRENT=$#words; _describe() {{ print -l -- ${{(P)2}} }}; "
        f"_files() {{ }}; () {{ source {folder}/_vitrine }}",
        "fish": f"source {folder}/vitrine.fish; complete --do-complete '{line}'",
    }[shell]
    env = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    listed = subprocess.check_output([shell, "-c", script], env=env, text=True)
    return {re.split("[\t:]", choice)[0] for choice in listed.splitlines() if choice}


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_shell_completes_commands_flags_and_choices(shell):
    assert completions(shell, "vitrine deco") == {"decompile", "decode"}
    assert completions(shell, "vitrine functions ls --sor") == {"--sort"}
    assert completions(shell, "vitrine disassemble ls main --view ") == {"listing", "graph", "ssa"}
    assert completions(shell, "vitrine --offline --home info tri") == {"triage"}
    # Only bash parts a word at the equals sign.
    line = "vitrine report ls --format = ma" if shell == "bash" else "vitrine report ls --format=ma"
    assert {choice.split("=")[-1] for choice in completions(shell, line)} == {"markdown"}
    assert completions(shell, "vitrine info /no/such/") == set()
