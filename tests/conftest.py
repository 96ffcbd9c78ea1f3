"""Fixtures for every test."""

import pytest
from support.toolchain import Toolchain


@pytest.fixture(scope="session")
def toolchain(tmp_path_factory):
    return Toolchain(tmp_path_factory.mktemp("specimens"))
