"""Files that are no program, and raw code."""

import gzip
import subprocess

import pytest
from support import BUILD
from support.engine import load_image


@pytest.mark.parametrize(
    ("data", "description"),
    [
        (gzip.compress(b"words", mtime=0), "gzip data"),
        (b"#!/bin/sh\n", "script"),
        (b"\xca\xfe\xba\xbe\0\0\0\x3d", "Java class"),
        (b"\x7fELF\x02\x01", "damaged ELF file"),
        (bytes(257) + b"ustar", "tar archive"),
        (b"plain words\n", "text"),
        (b"\x01\x02\x03", "data of no known format"),
        (b"", "empty file"),
    ],
)
def test_another_file_is_told_what_it_is(tmp_path, data, description):
    (tmp_path / "file").write_bytes(data)
    image = load_image(tmp_path / "file")
    assert (image.format, image.description, image.arch) == ("raw", description, None)


def test_raw_code_is_mapped_at_the_given_base(tmp_path):
    (tmp_path / "file").write_bytes(b"\xc0\x03\x5f\xd6")
    image = load_image(tmp_path / "file", "--arch", "arm64", "--base", "0x8000")
    assert (image.arch, image.entry, image.segments[0].address) == ("aarch64", 0x8000, 0x8000)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--arch", "z80"], 'no processor "z80"; use x86'),
        (["--arch", "x86", "--base", "0xffffffff"], "choose a lower base"),
        (["--slice", "x86"], "only a Mach-O file has slices"),
    ],
)
def test_options_that_do_not_fit_are_refused(tmp_path, options, words):
    (tmp_path / "file").write_bytes(b"\x90\xc3")
    command = [BUILD / "tests/probe_image", tmp_path / "file", *options]
    assert words in subprocess.run(command, capture_output=True, text=True).stderr
