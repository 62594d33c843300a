"""The files that release 0.1.0 wrote still load."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import lanewise as lw

RELEASE = Path(__file__).parent / "0.1.0"
REPORT = Path(__file__).parents[2] / "bench" / "report.py"


def test_pickled_bits() -> None:
    bits = pickle.loads((RELEASE / "bits.pickle").read_bytes())
    assert isinstance(bits, lw.Bits)
    assert (bits.shape, bits.offset) == ((5,), 3)
    assert lw.unpack(bits).tolist() == [True, False, True, True, False]


def test_pickled_loss() -> None:
    assert pickle.loads((RELEASE / "loss.pickle").read_bytes()) == lw.Loss(0.5, 1, 2)


def test_the_report_reads_the_benchmark_file(tmp_path: Path) -> None:
    pytest.importorskip("matplotlib")
    report = tmp_path / "report.html"
    subprocess.run([sys.executable, REPORT, RELEASE / "bench.json", "-o", report], check=True)
    page = report.read_text(encoding="utf-8")
    assert page.count("<svg") == 3
    assert "compress/f32/size:256KiB/density:runs/isa:avx2/threads:1" in page
