import json
import re
import runpy
import shutil
import subprocess
from html import escape
from html.parser import HTMLParser
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import pytest

pytest.importorskip("matplotlib")

BENCH = Path(__file__).parents[2] / "bench"
RELEASED = Path(__file__).parents[1] / "compatibility" / "0.1.0" / "bench.json"
main = runpy.run_path(str(BENCH / "report.py"))["main"]
# The launcher has put the package on the path.
findings = import_module("lanewise_report.findings").findings
load = import_module("lanewise_report.runs").load

ROWS = [
    "memcpy/f32/size:16KiB/isa:libc/threads:1",
    "memcpy/f32/size:256KiB/isa:libc/threads:1",
    "memcpy/f32/size:128MiB/isa:libc/threads:1",
    "memcpy/f32/size:128MiB/isa:libc/threads:2",
    "reverse/f32/size:16KiB/isa:avx2/threads:1",
    "reverse/f32/size:128MiB/isa:avx2/threads:1",
    "reverse/f32/size:128MiB/isa:avx2/threads:2",
    "compress/f32/size:256KiB/density:50/isa:scalar/threads:1",
    "compress/f32/size:256KiB/density:50/isa:avx2/threads:1",
    "compress/f32/size:256KiB/density:0.1/isa:avx2/threads:1",
    "compress/f32/size:256KiB/density:runs/isa:avx2/threads:1",
]


def document(names=ROWS, **context):
    figures = {"items_per_second": 2.5e9, "share_of_copy": 0.75, "spread": 0.125, "noisy": 1.0}
    kinds = [{"bytes_per_second": 1e9}, {"bytes_per_second": 12.3e9, "aggregate_name": "median"}]
    facts = {
        "format": "1",
        "version": "0.1.0",
        "cpu": "Test CPU",
        "isa": "avx2",
        "isas": "scalar avx2",
        "threads": "2",
        "compiler": "GNU 12",
        "flags": "-O3",
        "preset": "short",
        "seed": "1",
        **context,
    }
    return {
        "context": {
            "date": "2026-01-01",
            "caches": [
                {"type": "Data", "level": 1, "size": 32768},
                {"type": "Instruction", "level": 1, "size": 65536},
                {"type": "Unified", "level": 2, "size": 2**20},
            ],
            **{f"lanewise_{key}": value for key, value in facts.items()},
        },
        "benchmarks": [
            {"run_name": name, "label": "L2", **figures, **kind} for name in names for kind in kinds
        ],
    }


def explained(clock=3e9, **context):
    """With all that was added after 0.1.0. The speeds are in GB/s, and memory's ceiling is 20."""
    speeds = {
        "reverse/f32/size:256KiB/isa:avx2/threads:1": 100,
        "reverse/f32/size:256KiB/isa:scalar/threads:1": 25,
        "reverse/f32/size:128MiB/isa:avx2/threads:1": 18,
        "reverse/f32/size:128MiB/isa:avx2/threads:2": 27,
        "bce/f32/size:256KiB/isa:avx2/threads:1": 5,
        "bce/f32/size:256KiB/isa:scalar/threads:1": 10,
        "bce/f32/size:128MiB/isa:avx2/threads:1": 4,
    }
    content = document(speeds, score_version="1", **context)
    for record in content["benchmarks"]:
        speed = speeds[record["run_name"]] * clock / 3
        record.update(bytes_per_second=speed, items_per_second=speed / 8, spread=0.01)
        record.update(cycles_per_element=8 * clock / speed, share_of_ceiling=speed / 20e9)
        record.update(label="DRAM" if "MiB" in record["run_name"] else "L2")
    score = {"profile": "images", "place": "cache", "threads": "one", "rows": list(speeds)[:1]}
    content["context"]["host_name"] = "private"
    return {
        **content,
        "scores": [{**score, "value": 50.0, "low": 48.0, "high": 52.0}],
        "ceilings": [
            {"size": 2**18, "isa": "avx2", "threads": 1, "bytes_per_second": {"read": 1e11}}
        ],
        "instructions": [{"name": "probe/avx2/pext", "latency": 130.0, "throughput": 120.0}],
        "latencies": [
            {"size": 2**14, "ns": 1, "cycles": 4},
            {"size": 2**27, "ns": 90, "cycles": 9},
        ],
        "measured_caches": [{"size": 2**14, "ns": 1, "cycles": 4}],
        "clocks_hz": {"scalar": 1.2 * clock, "avx2": clock},
        "warnings": ["The governor is 'powersave'."],
    }


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts, self.ids = [], [], [], set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name.endswith(("href", "src"))]
        self.ids |= {f"#{value}" for name, value in attrs if name == "id"}

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(*documents, options=()):
    names = [f"machine{index}.json" for index in range(len(documents))]
    for name, content in zip(names, documents, strict=True):
        Path(name).write_text(json.dumps(content))
    assert main([*names, *options]) == 0
    return Page(Path("report.html"))


def test_one_file_gives_three_charts_and_the_medians():
    page = report(document())
    assert page.tags.count("svg") == 3
    assert "No chart: it needs two or more files with rows in common." in page.texts
    assert "L1 32 KiB, L2 1 MiB" in page.texts
    at = page.texts.index(ROWS[4])
    assert page.texts[at + 1 : at + 6] == ["L2", "2.50", "12.3", "75%", "noisy, 12.5%"]
    assert all(link.startswith("#") for link in page.links)


def test_two_files_stand_side_by_side():
    page = report(document(), document(ROWS[:1] + ROWS[4:5], cpu="Other CPU"))
    assert "1. machine0: Test CPU, avx2, 128 MiB" in page.texts
    assert "2. machine1: Other CPU, avx2, 16 KiB" in page.texts
    assert page.tags.count("svg") == 1 + 3 + 1
    assert sum("Either preset has them" in text for text in page.texts) == 2


def test_text_from_a_file_stays_text():
    text = r"<script>alert(1)</script> & $\notmath$"
    page = report(document(cpu=text, flags=text), document(["<b>/f32/size:1KiB/isa:<i>/threads:1"]))
    assert not {"script", "b", "i"} & set(page.tags)
    assert f"Working set, on {text}" in page.texts


def test_findings_follow_from_the_rows_and_link_to_them():
    page = report(explained(), explained(clock=1.5e9))
    text = "".join(page.texts)
    assert text.index("50.0 ±4%") < text.index("Findings") < text.index("Roofline")
    for sentence in [
        "Warning: The governor is 'powersave'.",
        "In cache (256 KiB), avx2 runs at 1.41 times the speed of scalar, over 2 kernels. "
        "It wins 1 of them, and reverse f32 by most: 4.0 times. scalar is faster for bce f32.",
        "Memory binds 1 of 2 kernels beyond the cache: reverse f32. They reach between 90%",
        "the core keeps these below memory's ceiling: bce f32.",
        "2 threads give 1.50 times the speed of one",
        "The clock drops from 3.60 GHz under scalar to 3.00 under avx2.",
        "Latency shows caches of 16 KiB, where the system reports 32 KiB, 1 MiB.",
        "pext is microcoded: it takes 130 cycles.",
        "In cache, it runs at 0.50 times the speed of machine0",
        "The clock accounts for 0.50 times, and the work done in a cycle for 1.00.",
        "zen5 (reference)",
    ]:
        assert sentence in text
    assert set(page.links) <= page.ids
    markup = Path("report.html").read_text(encoding="utf-8")
    anchor = re.search(r'is faster for <a href="#([^"]+)"', markup)[1]
    assert f'<tr id="{anchor}"><td>bce/f32/size:256KiB/isa:scalar/threads:1<' in markup


def sentences(content):
    Path("run.json").write_text(json.dumps(content))
    found = findings(load(Path("run.json"), "run", "0"))
    return "".join(getattr(word, "text", word) for words in found for word in words)


def test_a_row_on_a_shared_core_loses_only_by_a_wide_margin():
    content = explained()
    for record in content["benchmarks"]:
        record["shared_core"] = 1
    text = sentences(content)
    assert "reverse f32 by most: 4.0 times" in text
    assert "scalar is faster" not in text


def test_a_loss_to_any_tier_is_found():
    content = explained()
    for record in content["benchmarks"][:]:
        if "isa:scalar" in record["run_name"]:
            name = record["run_name"].replace("scalar", "other")
            speed = 1.9 * record["items_per_second"] if "reverse" in name else 9e8
            content["benchmarks"].append({**record, "run_name": name, "items_per_second": speed})
    text = sentences(content)
    assert "times the speed of other" in text
    assert "scalar is faster for bce f32" in text


def test_a_system_that_reports_no_caches_gets_findings():
    content = explained()
    content["context"]["caches"] = []
    for record in content["benchmarks"]:
        record["label"] = "unknown"
    text = sentences(content)
    assert "In cache (256 KiB)" in text
    assert "Memory binds 1 of 2" in text
    assert "the system reports none" in text


def test_estimates_and_disturbances_are_labelled():
    content = explained(cycles="estimated")
    content["scores"][0]["high"] = 900
    content["benchmarks"][1]["shared_core"] = 1
    labels = {"Cycles/element (estimated)", "noisy", "shared core, noisy, 1.0%"}
    assert labels <= set(report(content).texts)


def test_numbers_saved_as_text_keep_their_values():
    Path("text.json").write_text(
        json.dumps(json.loads(RELEASED.read_text(), parse_int=str, parse_float=str))
    )
    assert load(Path("text.json"), "run", "0") == load(RELEASED, "run", "0")


def test_a_file_of_release_0_1_0_stands_beside_a_new_one():
    page = report(json.loads(RELEASED.read_text()), explained())
    assert "machine0 has no scores of that version." in page.texts
    assert "1. machine0: AMD EPYC (family 25, model 1), avx2, 256 KiB" in page.texts


def test_a_reference_keeps_the_scored_rows_and_drops_the_host(capsys):
    report(explained(), options=["--reference", "small.json"])
    small = json.loads(Path("small.json").read_text())
    assert "host_name" not in small["context"]
    assert [one["run_name"] for one in small["benchmarks"]] == explained()["scores"][0]["rows"]
    assert "50.0 " in report(small).texts

    assert main([str(RELEASED), "--reference", "old.json"]) == 1
    assert "has no scores" in capsys.readouterr().err


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_in_a_browser_the_page_fits_a_phone_and_runs_no_text(tmp_path):
    text = "<img src=x onerror=\"document.title='ran'\">" + "unbroken" * 20
    content = explained(cpu=text, governor=text)
    content["warnings"] = [text]
    content["scores"][0]["profile"] = content["instructions"][0]["name"] = text
    report(content)
    # A window cannot be as narrow as a phone, but a frame can.
    measure = (
        "const page = this.contentDocument; document.title = [page.title, page.images.length,"
        "page.documentElement.scrollWidth <= 360, page.querySelectorAll('svg').length]"
    )
    source = escape(Path("report.html").read_text(encoding="utf-8"))
    frame = f'<meta charset="utf-8"><iframe width="360" onload="{measure}" srcdoc="{source}">'
    Path("phone.html").write_text(frame, encoding="utf-8")
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = ["chromium", *options, f"--user-data-dir={tmp_path / 'profile'}"]
    shown = subprocess.run(
        [*command, (tmp_path / "phone.html").as_uri()], capture_output=True, check=True, timeout=120
    )
    assert re.search(rb"<title>(.*?)</title>", shown.stdout)[1] == b"lanewise benchmark,0,true,5"


def test_a_wrong_result_is_shown():
    content = document()
    content["benchmarks"].append({"run_name": "where/f32", "error_occurred": True})
    assert "Wrong result, not timed: where/f32" in report(content).texts


def test_the_bandwidth_chart_is_saved(capsys):
    report(document(), options=["--svg", "chart.svg", "--svg-cases", "reverse"])
    texts = set(ElementTree.parse("chart.svg").getroot().itertext())
    assert {"reverse f32", "avx2", "memcpy", "L1", "DRAM"} <= texts
    assert "compress f32" not in texts

    assert main(["machine0.json", "--svg", "other.svg", "--svg-cases", "sort"]) == 1
    assert "no bandwidth rows for sort; it has: reverse, compress" in capsys.readouterr().err


def with_field(field, value):
    content = document()
    content["benchmarks"][1][field] = value
    return json.dumps(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is not a JSON file"),
        (json.dumps(document())[:-40], "is not a JSON file (it is cut short)"),
        ("[1, 2]", "is not a result file of lanewise-bench"),
        ('{"context": {}, "benchmarks": []}', "is not a result file of lanewise-bench"),
        (json.dumps(document(format="2")), "is in format 2, and this program reads format 1"),
        (json.dumps(document([])), "holds no measurements"),
        (json.dumps({"context": document()["context"]}), "the field 'benchmarks' is missing"),
        (with_field("run_name", "BM_sort"), "'BM_sort' is not a row's name"),
        (with_field("spread", float("nan")), "is damaged: spread is nan"),
        (with_field("share_of_ceiling", 0), "is damaged: share_of_ceiling is 0"),
        (json.dumps({**explained(), "latencies": [{}]}), "the field 'size' is missing"),
        (with_field("bytes_per_second", None), "is damaged"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_named_and_nothing_is_written(content, message, capsys):
    Path("bad.json").write_text(content)
    assert main(["bad.json"]) == 1
    error = capsys.readouterr().err
    assert error.startswith("lanewise-report: bad.json ")
    assert message in error
    assert not Path("report.html").exists()


def test_a_missing_input_and_an_input_as_output_are_refused(capsys):
    assert main(["absent.json"]) == 1
    assert "absent.json" in capsys.readouterr().err

    Path("run.json").write_text(json.dumps(document()))
    assert main(["run.json", "-o", "run.json"]) == 1
    assert "run.json is an input" in capsys.readouterr().err
    assert json.loads(Path("run.json").read_text()) == document()
