"""A real Ghidra, found as vitrine finds it. Without one, the tests that need it are skipped."""

import json
import os

import pytest
from support import ROOT
from support.ghidra import Ghidra
from support.product import Vitrine

HINTS = ("GHIDRA_INSTALL_DIR", "JAVA_HOME", "HOME", "PATH")


@pytest.fixture(scope="session")
def ghidra(tmp_path_factory):
    vitrine = Vitrine(tmp_path_factory.mktemp("ghidra") / "store")
    del vitrine.env["GHIDRA_INSTALL_DIR"]
    vitrine.env |= {name: os.environ[name] for name in HINTS if name in os.environ}
    checks = {
        check["name"]: check for check in json.loads(vitrine.text("doctor", "--json"))["checks"]
    }
    if checks["ghidra"]["status"] == "skipped":
        pytest.skip("no Ghidra is installed; GHIDRA_INSTALL_DIR names one")
    assert checks["ghidra"]["status"] == checks["jdk"]["status"] == "ok", checks["jdk"]["finding"]
    return Ghidra(checks["ghidra"]["finding"], checks["jdk"]["finding"], vitrine.home)


@pytest.fixture(scope="session")
def ledger(toolchain):
    return toolchain.build(ROOT / "tests/front/tools/specimens/ledger.c", "elf-x86_64", "-O1")
