import bz2
import gzip
import io
import lzma
import subprocess
import tarfile

import pytest
import pyzipper
from support.bundles import NOISE, NOTE, bytes_of, contents_of, members_of, written, zip_of

LONG_NAME = "folder-" * 16 + "/file-with-a-long-name.txt"
FILES = {"note.txt": NOTE, LONG_NAME: NOISE}
PROGRAM = "int main(void) { return %d; }"


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_tar_gives_files_and_no_links(vitrine, tmp_path, form):
    with tarfile.open(path := tmp_path / "a.tar", "w", format=form) as archive:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, "note.txt"
        archive.addfile(link)
        for name, content in FILES.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    assert contents_of(vitrine, path) == FILES


@pytest.mark.parametrize("form", ["gnu", "bsd"])
def test_ar_gives_long_names(vitrine, tmp_path, form):
    files = {"odd.txt": NOTE, "a-name-of-more-than-sixteen-letters": NOISE}
    paths = [written(tmp_path / name, content) for name, content in files.items()]
    subprocess.run(["llvm-ar", f"--format={form}", "rcS", tmp_path / "a.a", *paths], check=True)
    assert contents_of(vitrine, tmp_path / "a.a") == files


@pytest.mark.parametrize("library", [gzip, bz2, lzma])
def test_streams_that_are_joined_give_their_contents_joined(vitrine, tmp_path, library):
    path = written(tmp_path / "stream", library.compress(NOISE) + library.compress(NOTE))
    assert contents_of(vitrine, path) == {"contents": NOISE + NOTE}


def test_a_member_of_many_pieces_arrives_whole(vitrine, tmp_path):
    content = NOISE * 100
    path = written(tmp_path / "a.gz", gzip.compress(content, 0))
    assert contents_of(vitrine, path) == {"contents": content}


@pytest.mark.parametrize("options", [[], ["-fz"]], ids=["zip", "zip64"])
def test_a_zip_is_read_alone_and_after_a_program(vitrine, toolchain, tmp_path, options):
    files = {"note.txt": NOTE, "noise": NOISE}
    paths = [written(tmp_path / name, content) for name, content in files.items()]
    subprocess.run(["zip", "-qj", *options, archive := tmp_path / "a.zip", *paths], check=True)
    assert (b"PK\6\6" in archive.read_bytes()) == bool(options)
    assert contents_of(vitrine, archive) == files
    joined = toolchain.build(PROGRAM % 0).read_bytes() + archive.read_bytes()
    overlay = {"overlay": archive.read_bytes()}
    assert contents_of(vitrine, written(tmp_path / "joined", joined)) == files | overlay


def test_a_locked_member_needs_its_password(vitrine, tmp_path):
    with pyzipper.AESZipFile(
        path := tmp_path / "a.zip", "w", encryption=pyzipper.WZ_AES
    ) as archive:
        archive.setpassword(b"sesame")
        archive.writestr("note.txt", NOTE)
    assert members_of(vitrine, path)["note.txt"]["role"] == "locked"
    assert "password is wrong" in vitrine.refusal("extract", path, "note.txt")
    assert contents_of(vitrine, path, "--password", "sesame") == {"note.txt": NOTE}


@pytest.mark.parametrize("target", ["elf-aarch64", "elf-mips-clang", "pe-x86", "macho-aarch64"])
def test_a_program_in_anothers_data_is_cut_at_its_end(vitrine, toolchain, target):
    inner = toolchain.build(PROGRAM % 1, target)
    outer = toolchain.build(f'asm(".data; .byte 1; .incbin \\"{inner}\\"");' + PROGRAM % 0)
    offset = outer.read_bytes().index(inner.read_bytes())
    assert contents_of(vitrine, outer) == {f"program-{offset:#x}": inner.read_bytes()}


def test_a_resource_that_is_a_program_is_listed_once(vitrine, toolchain, tmp_path):
    inner = toolchain.build(PROGRAM % 1, "pe-x86")
    script = written(tmp_path / "a.rc", f'TOOL RCDATA "{inner}"\n7 RCDATA {{"seven"}}'.encode())
    resources = toolchain.make("resources.o", "x86_64-w64-mingw32-windres", script, "OUTPUT")
    outer = toolchain.build(PROGRAM % 0, "pe-x86_64", resources)
    expected = {"rcdata-TOOL-1033": inner.read_bytes(), "rcdata-7-1033": b"seven"}
    assert contents_of(vitrine, outer) == expected
    assert list(members_of(vitrine, outer, "--filter", "program")) == ["rcdata-TOOL-1033"]


def test_a_damaged_member_costs_only_itself(vitrine, tmp_path):
    data = bytearray(zip_of({"spoiled": NOTE * 9, "lost": b"x", "sound": NOTE}))
    data[data.index(b"spoiled") + 12] ^= 0xFF
    data[data.index(b"lost") - 30] = 0  # The mark of its header.
    answer = vitrine.ask("extract", written(tmp_path / "a.zip", data), "--all")
    second_try, spoiled, sound = answer["members"]
    assert second_try["kind"] == "7z-program"
    assert "damaged" in spoiled["error"] and bytes_of(vitrine, sound) == NOTE
    assert "members are missing" in answer["limitations"][0]
