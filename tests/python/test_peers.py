"""bench/peers.py runs in a process of its own, since it sets every library's thread count."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[2] / "bench"

pytestmark = pytest.mark.skipif(
    not all(map(find_spec, ["cv2", "polars", "pyarrow", "torch"])), reason="a peer is not installed"
)


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=BENCH, capture_output=True, text=True)


def test_every_spelling_gives_the_same_result():
    done = python("peers.py", "--check")
    assert done.returncode == 0, done.stdout + done.stderr
    groups = set(re.findall(r"^(\w+)/\S+ +right$", done.stdout, re.MULTILINE))
    assert groups == {"headline", "density", "small", "short", "pitched", "broadcast", "cliffs"}


def test_each_headline_ratio_is_judged_against_its_target():
    done = python("peers.py", "--filter", "^headline/", "--rounds", "1")
    assert done.returncode == 0, done.stdout + done.stderr
    pattern = r"(?:NumPy|PyTorch) +[\d.]+ +([\d.]+)x .* >= ([\d.]+) +(met|MISSED)$"
    rows = re.findall(pattern, done.stdout, re.MULTILINE)
    assert [float(target) for _, target, _ in rows] == [12, 35, 30, 40, 1, 1.5, 50, 18, 1.8, 3, 5]
    for ratio, target, verdict in rows:
        assert float(ratio) >= float(target) if verdict == "met" else float(ratio) <= float(target)
    assert len(re.findall(r"^Geometric mean .* >= 10 ", done.stdout, re.MULTILINE)) == 2


def test_composed_numpy_is_a_peer_outside_the_headline_too():
    done = python("peers.py", "--filter", "^short/expand_rows/2$", "--rounds", "1")
    assert re.search(r"^short/expand_rows/2 .* NumPy composed ", done.stdout, re.MULTILINE)


def test_a_wrong_result_fails_the_run():
    sabotage = (
        "import sys, peers; peers.lw.reverse = lambda x, axes, out: x;"
        "sys.exit(peers.main(['--filter', 'headline/reverse']))"
    )
    done = python("-c", sabotage)
    assert done.returncode == 1
    assert "headline/reverse WRONG result from lanewise" in done.stdout
