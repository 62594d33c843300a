import json
import runpy
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

pytest.importorskip("matplotlib")

main = runpy.run_path(str(Path(__file__).parents[2] / "bench" / "report.py"))["main"]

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


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name.endswith(("href", "src"))]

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
        (json.dumps(document())[:-40], "is not a JSON file"),
        ("[1, 2]", "is not a result file of lanewise-bench"),
        ('{"context": {}, "benchmarks": []}', "is not a result file of lanewise-bench"),
        (json.dumps(document(format="2")), "is in format 2, and this program reads format 1"),
        (json.dumps(document([])), "holds no measurements"),
        (json.dumps({"context": document()["context"]}), "the field 'benchmarks' is missing"),
        (with_field("run_name", "BM_sort"), "'BM_sort' is not a row's name"),
        (with_field("spread", float("nan")), "is damaged: spread is nan"),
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
