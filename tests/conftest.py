"""Fixtures for every test."""

import pytest
from support import ROOT
from support.product import Vitrine
from support.toolchain import Toolchain


@pytest.fixture(scope="session")
def toolchain(tmp_path_factory):
    return Toolchain(tmp_path_factory.mktemp("specimens"))


@pytest.fixture
def vitrine(tmp_path):
    return Vitrine(tmp_path / "store")


@pytest.fixture(scope="session")
def tour(toolchain):
    """A small program with something for every tool to find."""
    return toolchain.build(ROOT / "tests/front/tools/specimens/tour.c", "elf-x86_64", "-O1")
