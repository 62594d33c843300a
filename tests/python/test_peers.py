"""bench/peers.py runs in a process of its own, since it sets every library's thread count."""

import re
import subprocess
import sys
import sysconfig
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[2] / "bench"

PEERS = ["arro3", "cv2", "duckdb", "numba", "polars", "pyarrow", "torch", "transformers"]

pytestmark = pytest.mark.skipif(not all(map(find_spec, PEERS)), reason="a peer is not installed")


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=BENCH, capture_output=True, text=True)


def output_of(*options):
    """torch.compile would spend a minute in the C++ compiler."""
    done = python("peers.py", *options, "--without", "torch.compile")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def lines(pattern, output):
    return re.findall(pattern, output, re.MULTILINE)


@pytest.fixture(scope="module")
def timed():
    return output_of("--filter", "^(headline|images)/|^short/expand_rows/2$", "--rounds", "1")


@pytest.fixture(scope="module")
def lineitem(tmp_path_factory):
    """Some 18,000 rows, which make two batches."""
    folder = tmp_path_factory.mktemp("tpch")
    program = Path(sysconfig.get_path("scripts")) / "tpchgen-cli"
    subprocess.run([program, "parquet", "-T", "lineitem", "-s", "0.003"], cwd=folder, check=True)
    return folder / "lineitem.parquet"


def test_tables_have_targets_of_their_own(lineitem):
    output = output_of("--filter", "^tables/", "--rounds", "1", "--lineitem", lineitem)
    targets = Counter(lines(r"^tables/(\w+)/.* >= ([\d.]+) ", output))
    assert targets == {("filter", "1"): 12, ("query6", "2"): 2, ("take", "1"): 16}
    assert lines(r"^tables +12 rows, .* >= 1.5 ", output)


def test_every_spelling_gives_the_same_result():
    # The full-size head takes half a minute, and a second thread changes no spelling. Tables need
    # data, and are checked above.
    output = output_of("--check", "--filter", "^(?!tables/|training/head_and_loss|.*/threads:2)")
    groups = set(lines(r"^(\w+)/\S+ +right$", output))
    tuned = {"headline", "columns", "images", "tokens", "losses", "density", "decoding"}
    assert groups == tuned | {"small", "short", "pitched", "broadcast", "cliffs", "training"}


def test_each_job_is_judged_beside_its_fastest_tuned_peer(timed):
    peers = "Polars|Arrow|arrow-rs|OpenCV|Numba"
    rows = lines(rf"^(\S+) .* (?:{peers}) +[\d.]+ +([\d.]+)x .* >= 0.95 (met|MISSED)", timed)
    # Only torch.compile is a tuned peer for cross-entropy.
    jobs = set(lines(r"^(?:headline|images)/\S+", timed)) - {"headline/cross_entropy"}
    assert sorted(name for name, _, _ in rows) == sorted(jobs)
    for _, ratio, verdict in rows:
        assert float(ratio) >= 0.95 if verdict == "met" else float(ratio) <= 0.95


def test_each_family_has_a_mean_of_the_rows_that_are_not_exempt(timed):
    families = lines(r"^(\w+) +(\d+) rows, +(\d+) exempt(.*)$", timed)
    sizes = {name: int(counted) + int(exempt) for name, counted, exempt, _ in families}
    assert sizes.items() >= {("select", 4), ("layouts", 7), ("pixels", 2)}
    assert sum(int(exempt) for _, _, exempt, _ in families) == timed.count("(peer at the ceiling)")
    for _, counted, _, verdict in families:
        assert (">= 1.25" in verdict) == (counted != "0")


def test_multiples_of_numpy_and_pytorch_are_reported_without_a_target(timed):
    assert len(lines(r"^headline/.* (?:NumPy|PyTorch) +[\d.]+ +[\d.]+x +[\d.]+%~?$", timed)) == 11
    assert lines(r"^short/expand_rows/2 .* NumPy composed .*%~?$", timed)
    assert len(lines(r"^Geometric mean of the headline .*: [\d.]+x$", timed)) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_training_row_reports_its_memory():
    output = output_of("--filter", "^training/cross_entropy/f32/threads:2", "--rounds", "1")
    ((ours, theirs),) = lines(r"peak MiB +([\d.]+) +PyTorch +([\d.]+) ", output)
    logits = 256 * 50257 * 4 / 2**20
    assert (round(float(ours) / logits), float(theirs) > 1.9 * logits) == (1, True)


def test_a_peer_that_is_left_out_is_reported(timed):
    assert "torch.compile is not run: --without names it." in timed


def test_a_wrong_result_fails_the_run():
    sabotage = (
        "import sys, peers; peers.lw.reverse = lambda x, axes, out: x;"
        "sys.exit(peers.main(['--filter', 'headline/reverse']))"
    )
    done = python("-c", sabotage)
    assert done.returncode == 1
    assert "headline/reverse WRONG result from lanewise" in done.stdout
