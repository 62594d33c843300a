"""Turns result files of lanewise-bench into one self-contained HTML page."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from .reference import load_references, reference_text
from .runs import ReportError, load

__all__ = ["main"]


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="lanewise-report", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="written by lanewise-bench --out")
    parser.add_argument("-o", "--out", type=Path, default="report.html", help="(%(default)s)")
    parser.add_argument("--svg", type=Path, help="also save the first file's bandwidth chart")
    parser.add_argument("--svg-cases", metavar="A,B", help="the cases in that chart (all)")
    parser.add_argument("--reference", type=Path, help="also save a small copy of the first file")
    options = parser.parse_args(arguments)
    if options.svg_cases and not options.svg:
        parser.error("--svg-cases needs --svg")
    return options


def outputs_for(options: argparse.Namespace) -> list[tuple[Path, str]]:
    if find_spec("matplotlib") is None:
        raise ReportError("it needs matplotlib: pip install matplotlib")
    from . import charts, page

    files: list[Path] = options.files
    stems_differ = len({path.stem for path in files}) == len(files)
    runs = [
        load(path, path.stem if stems_differ else str(path), key=str(index))
        for index, path in enumerate(files)
    ]
    outputs = []
    if options.reference:
        outputs.append((options.reference, reference_text(files[0], runs[0])))
    with charts.house_style():
        if options.svg:
            cases = options.svg_cases.split(",") if options.svg_cases else []
            outputs.append((options.svg, charts.bandwidth_svg(runs[0], cases)))
        outputs.append((options.out, page.page(runs, load_references())))
    return outputs


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(arguments)
    # The locale's encoding may lack some characters of a file's name.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        outputs = outputs_for(options)
        taken = {file.resolve(): "an input" for file in options.files}
        for path, _ in outputs:
            if path.resolve() in taken:
                raise ReportError(f"{path} is {taken[path.resolve()]}; name another file to write")
            taken[path.resolve()] = "named twice"
        for path, text in outputs:
            path.write_text(text, encoding="utf-8", errors="replace", newline="\n")
            print(f"Wrote {path}")
    except (OSError, ReportError) as error:
        print(f"lanewise-report: {error}", file=sys.stderr)
        return 1
    return 0
