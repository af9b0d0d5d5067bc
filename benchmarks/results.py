"""Each scenario's latest tables, kept as JSON so that scenarios can be run apart and plotted together."""

import json
from dataclasses import asdict
from datetime import UTC, datetime

from benchmarks import ROOT
from benchmarks.report import Table, Target

FOLDER = ROOT / "benchmarks" / "results"


def save(scenario: str, tables: list[Table], setup: dict[str, str]) -> None:
    record = {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "setup": setup,
        "tables": [asdict(table) for table in tables],
    }
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{scenario}.json").write_text(json.dumps(record, indent=1) + "\n")


def load(scenario: str) -> list[Table]:
    """The scenario's tables, or none if it has not been run."""
    path = FOLDER / f"{scenario}.json"
    tables = json.loads(path.read_text())["tables"] if path.exists() else []
    return [Table(**table | {"targets": [Target(**each) for each in table["targets"]]}) for table in tables]
