import json

import jsonschema
import pytest
from support import ROOT
from support.model import Model

SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())


@pytest.fixture(scope="session")
def hider(toolchain):
    return toolchain.build(ROOT / "examples/hidden_url.c", "elf-x86_64", "-O1")


@pytest.fixture
def triage(vitrine, hider):
    """Gives the report, which fits the schema, and the model that made it."""

    def run(*script, options=(), program=hider):
        with Model(*script) as model:
            report = vitrine.ask("triage", program, *model.options, *options)
        jsonschema.validate(report, SCHEMA)
        return report, model

    return run
