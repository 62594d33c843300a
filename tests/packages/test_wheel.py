"""A wheel that was built for release works as installed. This needs only matplotlib and pytest."""

import json
import os
import re
import subprocess
import sys
from importlib.metadata import files
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw


def output_of(*command: str | Path, **environment: str) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | environment)


@pytest.mark.parametrize("isa", lw.available_isas())
def test_a_large_call_on_each_tier(isa: str) -> None:
    script = """
import lanewise as lw, numpy as np
x = np.arange(4_000_000)
print(lw.isa(), np.array_equal(lw.compress(x, x % 3 == 0), x[::3]))
"""
    assert output_of(sys.executable, "-c", script, LANEWISE_ISA=isa).split() == [isa, "True"]


def test_a_list_of_inputs() -> None:
    assert lw.minimum([np.array([1, 5]), np.array([4, 2]), 3]).tolist() == [1, 2]


def test_the_report_reads_a_released_file(tmp_path: Path) -> None:
    (released,) = (Path(__file__).parents[1] / "compatibility/0.1.0").glob("*.json")
    output_of("lanewise-report", released, "-o", tmp_path / "report.html")
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_benchmark_feeds_the_report(tmp_path: Path) -> None:
    rows, page = tmp_path / "rows.json", tmp_path / "report.html"
    output_of("lanewise-bench", "--filter", "^reverse/f32/size:16KiB", "--out", rows)
    assert any(
        row["name"].startswith("reverse/") for row in json.loads(rows.read_text())["benchmarks"]
    )
    output_of("lanewise-report", rows, "-o", page)
    assert "reverse" in page.read_text(encoding="utf-8")


def test_the_benchmark_keeps_its_exit_status() -> None:
    assert subprocess.run(["lanewise-bench", "--no-such-option"], check=False).returncode == 2


def test_the_wheel_carries_no_openmp_runtime() -> None:
    assert not [file for file in files("lanewise") or () if re.match("lib.?omp|vcomp", file.name)]
