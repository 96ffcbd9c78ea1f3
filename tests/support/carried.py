"""Archives and pictures as other people's programs write them, to be carried inside a sample."""

import bz2
import gzip
import io
import lzma
import random
import subprocess
import tempfile
import zlib
from pathlib import Path

from PIL import Image

from support.bundles import zip_of

PICTURES = ["PNG", "JPEG", "GIF", "WEBP"]


def noise(size, seed=1):
    return random.Random(seed).randbytes(size)


def picture(kind, side=200):
    image = Image.frombytes("RGB", (side, side), noise(3 * side * side))
    image.save(buffer := io.BytesIO(), kind, quality=95)
    return buffer.getvalue()


def zstd(data, *options):
    return subprocess.run(["zstd", *options], input=data, capture_output=True, check=True).stdout


def seven_zip(data):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "inner").write_bytes(data)
        subprocess.run(["7z", "a", "-bso0", "a.7z", "inner"], cwd=folder, check=True)
        return (Path(folder) / "a.7z").read_bytes()


OPENED = {
    "zip": lambda data: zip_of({"inner": data}),
    "gzip": gzip.compress,
    "zlib": zlib.compress,
    "xz": lzma.compress,
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE),
    "bzip2": bz2.compress,
    "zstd": zstd,
    "xor": lambda data: bytes(byte ^ 0x37 for byte in data),
    "gzip after a header": lambda data: gzip.compress(b"header" * 99 + data),
    "7z": seven_zip,
    "lz4": lambda data: zstd(data, "--format=lz4"),
}


def small_things():
    yield from (picture(kind, 8) for kind in PICTURES)
    yield from (wrap(b"#!/bin/sh\n") for wrap in OPENED.values())
