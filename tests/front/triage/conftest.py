import json

import jsonschema
import pytest
from support import ROOT

SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())


@pytest.fixture
def triage(vitrine):
    def run(path, *options):
        report = vitrine.ask("triage", path, *options)
        jsonschema.validate(report, SCHEMA)
        return report

    return run
