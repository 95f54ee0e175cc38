import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_suite_runs_for_turnsight_and_its_peers():
    command = [sys.executable, Path(__file__).parents[2] / "benchmarks/run.py", "turntable", "--every", "10", "--json"]
    rows = map(json.loads, subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines())
    errors = {row["method"]: row["median_deg"] for row in rows if row["group"] == "clean"}
    assert errors["turnsight"] < errors["exhaustive"] < 10
    assert errors["eigenspace"] < 10
