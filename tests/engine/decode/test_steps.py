import hashlib
import subprocess

import pytest
from support import packing
from support.bundles import NOISE, bytes_of, written


@pytest.fixture
def decode(vitrine, tmp_path):
    path = written(tmp_path / "sample", NOISE)
    return lambda given, *steps: vitrine.ask(
        "decode", path, "--input", given, *(f"--steps={step}" for step in steps)
    )["data"][0]


def test_input_may_be_literal_and_in_utf16(decode):
    assert decode("text:aABpAA==", "base64", "utf16")["text"] == "hi"
    assert decode("utf16:é😀")["hex"] == "é😀".encode("utf-16le").hex()
    assert decode("utf16:é😀", "utf16")["hex"] == "é😀".encode().hex()


def test_lznt1_and_aplib(decode):
    assert decode(packing.LZNT1.hex(), "lznt1")["text"] == packing.TUNE
    assert (
        decode(packing.APLIB.hex(), "aplib")["text"]
        == "The quick brown fox jumps over the lazy dog"
    )


@pytest.mark.parametrize(
    "cipher, key, digest",
    [
        ("chacha20", "sha256:text:sesame", hashlib.sha256(b"sesame").digest()),
        (
            "aes-128-ctr",
            "sha1/16:utf16:sesame",
            hashlib.sha1("sesame".encode("utf-16le")).digest()[:16],
        ),
        ("aes-128-cbc", "md5:at:file:5,9", hashlib.md5(NOISE[5:14]).digest()),
    ],
)
def test_a_hash_is_a_key(decode, cipher, key, digest):
    text, iv = "more than one block of text " * 9, NOISE[:16].hex()
    command = "openssl", "enc", f"-{cipher}", "-K", digest.hex(), "-iv", iv
    secret = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    assert decode(secret.hex(), f"{cipher.replace('-128', '')} {key} {iv}")["text"] == text


def test_a_decoded_program_is_named_stored_and_written_out(vitrine, toolchain, tmp_path):
    program = packing.hider(toolchain, "pe-x86").read_bytes()
    path = written(tmp_path / "sample", bytes(byte ^ 0x5A for byte in program))
    call = "decode", path, "file:0", "--size", len(program), "--key", "5a"
    answer = vitrine.ask(*call, "--output", output := tmp_path / "out")
    [data] = answer["data"]
    assert data["description"] == "PE 32-bit executable for x86" and len(data["hex"]) == 128
    assert bytes_of(vitrine, answer["stored"]) == output.read_bytes() == program
    assert vitrine.ask("info", "sample:decoded")["format"] == "pe"
    unsized = vitrine.ask("decode", path, "file:0", "--key", "5a", "--store")
    assert bytes_of(vitrine, unsized["stored"]) == program
    assert "exists; name another file" in vitrine.refusal(*call, "--output", path)
