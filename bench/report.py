#!/usr/bin/env python3
"""Turns result files of lanewise-bench into one self-contained HTML page."""

from __future__ import annotations

import argparse
import io
import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

try:
    import matplotlib as mpl
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError:
    sys.exit("lanewise-report needs matplotlib: pip install matplotlib")

FORMAT = 1
UNITS = {"GiB": 2**30, "MiB": 2**20, "KiB": 2**10, "": 1}
ROW_NAME = re.compile(
    r"(?P<case>[^/]+)/(?P<dtype>[^/]+)/size:(?P<size>[1-9]\d*)(?P<unit>[KMG]iB|)"
    r"(?:/density:(?P<density>[^/]+))?/isa:(?P<isa>[^/]+)/threads:(?P<threads>\d+)"
)
TIER_COLOURS = {"scalar": "#E69F00", "avx2": "#0072B2", "avx512": "#009E73", "neon": "#CC79A7"}
COPY_COLOUR = "#666666"
CHART_STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "font.family": "sans-serif",
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "lanewise",
    "text.parse_math": False,  # a CPU's name is text, whatever is in it
}
PAGE_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 1100px; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
svg { max-width: 100%; height: auto }
table { border-collapse: collapse; font-size: 13px }
th, td { padding: 3px 12px 3px 0; border-bottom: 1px solid #eee; text-align: left;
         vertical-align: top }
.figures :is(th, td) + * { text-align: right; font-variant-numeric: tabular-nums }
.note { color: #555 } .wrong { color: #b00020; font-weight: bold }
summary { cursor: pointer; margin: .5rem 0 }
"""


class ReportError(Exception):
    """A fault in the input, to be shown without a traceback."""


@dataclass(frozen=True)
class Row:
    """The median of one row's repetitions."""

    name: str
    case: str
    dtype: str
    size: int
    density: str | None
    isa: str
    threads: int
    level: str
    giga_elements: float
    gigabytes: float
    share_of_copy: float
    spread: float
    noisy: bool

    @property
    def title(self) -> str:
        return f"{self.case} {self.dtype}"

    @property
    def is_copy(self) -> bool:
        return self.case == "memcpy"

    @property
    def is_half_set(self) -> bool:
        return self.density in (None, "50")


@dataclass(frozen=True)
class Run:
    """One result file."""

    name: str
    cpu: str
    isa: str
    caches: dict[str, int]
    facts: dict[str, str]
    rows: list[Row]
    wrong: list[str]

    def plain_rows(self) -> list[Row]:
        return [row for row in self.rows if row.threads == 1 and row.is_half_set]


def size_name(size: float) -> str:
    unit = next(unit for unit, factor in UNITS.items() if size >= factor)
    return f"{size / UNITS[unit]:g} {unit or 'B'}"


def figure_in(record: dict[str, Any], field: str) -> float:
    value = float(record[field])
    if not math.isfinite(value) or value < 0:
        raise ValueError(f"{field} is {value}")
    return value


def parse_row(record: dict[str, Any]) -> Row:
    name = ROW_NAME.fullmatch(record["run_name"])
    if name is None:
        raise ValueError(f"{record['run_name']!r} is not a row's name")
    return Row(
        name=name[0],
        case=name["case"],
        dtype=name["dtype"],
        size=int(name["size"]) * UNITS[name["unit"]],
        density=name["density"],
        isa=name["isa"],
        threads=int(name["threads"]),
        level=str(record["label"]),
        giga_elements=figure_in(record, "items_per_second") / 1e9,
        gigabytes=figure_in(record, "bytes_per_second") / 1e9,
        share_of_copy=figure_in(record, "share_of_copy"),
        spread=figure_in(record, "spread"),
        noisy=bool(record["noisy"]),
    )


def parse_run(name: str, context: dict[str, Any], records: list[dict[str, Any]]) -> Run:
    caches = {
        f"L{cache['level']}": int(cache["size"])
        for cache in context["caches"]
        if cache["type"] != "Instruction" and cache["size"] > 0
    }
    facts = {
        "CPU": context["lanewise_cpu"],
        "Caches": ", ".join(f"{level} {size_name(size)}" for level, size in caches.items()),
        "Threads": context["lanewise_threads"],
        "Tier chosen": f"{context['lanewise_isa']} (of {context['lanewise_isas']})",
        "lanewise": context["lanewise_version"],
        "Compiler": context["lanewise_compiler"],
        "Preset and seed": f"{context['lanewise_preset']}, {context['lanewise_seed']}",
        "Date": context["date"],
        "Flags": context["lanewise_flags"],
    }
    return Run(
        name=name,
        cpu=str(context["lanewise_cpu"]),
        isa=str(context["lanewise_isa"]),
        caches=caches,
        facts={label: str(fact) for label, fact in facts.items()},
        rows=[parse_row(one) for one in records if one.get("aggregate_name") == "median"],
        wrong=distinct(str(one["run_name"]) for one in records if one.get("error_occurred")),
    )


def load(path: Path, name: str) -> Run:
    hint = "lanewise-bench --out FILE writes one"
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise ReportError(f"{path} is not a JSON file ({error}); {hint}") from error
    context = document.get("context") if isinstance(document, dict) else None
    if not isinstance(context, dict) or "lanewise_format" not in context:
        raise ReportError(f"{path} is not a result file of lanewise-bench; {hint}")
    if context["lanewise_format"] != str(FORMAT):
        raise ReportError(
            f"{path} is in format {context['lanewise_format']}, and this program reads format "
            f"{FORMAT}; use the lanewise-report that came with that lanewise-bench"
        )
    try:
        run = parse_run(name, context, document["benchmarks"])
    except KeyError as error:
        raise ReportError(f"{path} is damaged: the field {error} is missing") from error
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise ReportError(f"{path} is damaged: {error}") from error
    if not run.rows and not run.wrong:
        raise ReportError(f"{path} holds no measurements")
    return run


def distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def grouped(rows: Iterable[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def kernels(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return grouped((row for row in rows if not row.is_copy), lambda row: row.title)


def panels(titles: Sequence[str], x_label: str, y_label: str) -> tuple[Figure, list[Axes]]:
    columns = min(len(titles), 3 if len(titles) in (5, 6, 9) else 4)
    lines = math.ceil(len(titles) / columns)
    figure = Figure(figsize=(max(3 * columns, 6), 2.3 * lines + 0.8), layout="constrained")
    figure.supxlabel(x_label, fontsize=9)
    figure.supylabel(y_label, fontsize=9)
    axes = [figure.add_subplot(lines, columns, i + 1, title=text) for i, text in enumerate(titles)]
    for panel in axes:
        panel.grid(axis="y", color="#e4e4e4")
        panel.set_axisbelow(True)
    return figure, axes


def add_legend(figure: Figure) -> Figure:
    entries = {
        label: handle
        for panel in figure.axes
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries.keys(), loc="outside upper right", ncols=4)
    return figure


def draw_tiers(
    panel: Axes, rows: Iterable[Row], x: Callable[[Row], float], y: Callable[[Row], float]
) -> None:
    """A line for each tier, and for memcpy. Noisy points are hollow."""
    for tier, points in grouped(sorted(rows, key=x), lambda row: row.isa).items():
        is_copy = points[0].is_copy
        colour = COPY_COLOUR if is_copy else TIER_COLOURS.get(tier, "black")
        xs, ys = [x(row) for row in points], [y(row) for row in points]
        panel.plot(xs, ys, "--" if is_copy else "-", c=colour, label="memcpy" if is_copy else tier)
        faces = ["white" if row.noisy else colour for row in points]
        panel.scatter(xs, ys, s=14, facecolors=faces, edgecolors=colour, zorder=3, clip_on=False)


def copies_for(rows: Sequence[Row], run: Run) -> list[Row]:
    wanted = {(row.dtype, row.size, row.threads) for row in rows}
    return [row for row in run.rows if row.is_copy and (row.dtype, row.size, row.threads) in wanted]


def mark_levels(panel: Axes, run: Run, sizes: Sequence[int]) -> None:
    low, high = min(sizes) / 1.5, max(sizes) * 1.5
    panel.set_xscale("log", base=2)
    ticks = [size for size in (2**power for power in range(14, 45, 4)) if low < size < high]
    panel.set_xticks(ticks or sizes[:1], [size_name(size) for size in ticks or sizes[:1]])
    panel.minorticks_off()
    panel.set_xlim(low, high)
    panel.set_ylim(0, panel.get_ylim()[1] * 1.1)
    levels = {**run.caches, "DRAM": high} if run.caches else {}
    for index, (level, capacity) in enumerate(levels.items()):
        end = min(capacity, high)
        if end <= low:
            continue
        if index % 2 == 1:
            panel.axvspan(low, end, color="#f3f3f3", zorder=0)
        style: dict[str, Any] = {"ha": "center", "va": "top", "size": 7, "color": COPY_COLOUR}
        panel.text(
            math.sqrt(low * end), 0.99, level, transform=panel.get_xaxis_transform(), **style
        )
        low = end


def bandwidth_chart(run: Run, only: Sequence[str] = ()) -> Figure | None:
    groups = kernels(run.plain_rows())
    if only:
        # A case's main dtype is the one that was swept most finely.
        finest_last = sorted(groups.values(), key=len)
        finest = {rows[0].case: rows for rows in finest_last}
        groups = {finest[case][0].title: finest[case] for case in only}
    if not groups:
        return None
    figure, axes = panels(list(groups), f"Working set, on {run.cpu}", "GB/s read plus written")
    for panel, rows in zip(axes, groups.values(), strict=True):
        draw_tiers(panel, rows + copies_for(rows, run), lambda r: r.size, lambda r: r.gigabytes)
        mark_levels(panel, run, [row.size for row in rows])
    return add_legend(figure)


def density_chart(run: Run) -> Figure | None:
    swept = {(row.title, row.size) for row in run.rows if not row.is_half_set}
    groups = kernels(r for r in run.rows if (r.title, r.size) in swept and r.threads == 1)
    if not groups:
        return None
    order = ["0", "0.1", "1", "10", "50", "90", "99", "100"]
    order = distinct([*order, *(str(row.density) for rows in groups.values() for row in rows)])
    figure, axes = panels(list(groups), "Mask entries set, in percent", "G elements/s")
    for panel, rows in zip(axes, groups.values(), strict=True):
        # Long runs are no point on the scale of percentages, so no line leads to them.
        for in_runs in (False, True):
            part = [row for row in rows if (row.density == "runs") == in_runs]
            draw_tiers(
                panel, part, lambda r: order.index(str(r.density)), lambda r: r.giga_elements
            )
        panel.set_xticks(range(len(order)), order, size=8)
        panel.set_yscale("log")
        decades = [math.log10(limit) for limit in panel.get_ylim()]
        panel.set_ylim(10.0 ** math.floor(decades[0]), 10.0 ** math.ceil(decades[1]))
        panel.yaxis.set_major_formatter("{x:g}")
        panel.tick_params(which="minor", labelleft=False)
    return add_legend(figure)


def threads_chart(run: Run) -> Figure | None:
    def sweep(row: Row) -> str:
        return f"{row.title}, {size_name(row.size)}"

    swept = {sweep(row) for row in run.rows if row.threads > 1 and not row.is_copy}
    groups = grouped(
        (r for r in run.rows if sweep(r) in swept and r.isa == run.isa and r.is_half_set), sweep
    )
    if not groups:
        return None
    figure, axes = panels(list(groups), "Threads", "GB/s read plus written")
    for panel, rows in zip(axes, groups.values(), strict=True):
        draw_tiers(panel, rows + copies_for(rows, run), lambda r: r.threads, lambda r: r.gigabytes)
        counts = sorted({row.threads for row in rows})
        panel.set_xscale("log", base=2)
        panel.set_xticks(counts, [str(count) for count in counts])
        panel.minorticks_off()
        panel.set_ylim(0, panel.get_ylim()[1] * 1.1)
    return add_legend(figure)


def machines_chart(runs: Sequence[Run]) -> Figure | None:
    """Each machine on its chosen tier: at two sizes that all of them ran, and at its largest."""
    tables = [
        {(r.title, r.size): r for r in run.plain_rows() if r.isa == run.isa or r.is_copy}
        for run in runs
    ]
    shared = [key for key in tables[0] if all(key in table for table in tables)]
    if len(runs) < 2 or not shared:
        return None
    titles = distinct(title for title, _ in shared)
    sizes = sorted({size for _, size in shared})
    in_cache = [size for size in (16 * 2**10, 256 * 2**10) if size in sizes[:-1]]
    columns: list[int | None] = [*in_cache, None]

    height = len(titles) * (0.14 * len(runs) + 0.12) + 1.2 + 0.2 * len(runs)
    figure = Figure(figsize=(12, height), layout="constrained")
    figure.supxlabel("GB/s read plus written, on one thread", fontsize=9)
    thickness = 0.8 / len(runs)
    for column, size in enumerate(columns):
        panel = figure.add_subplot(1, len(columns), column + 1)
        panel.set_title("Each machine's largest working set" if size is None else size_name(size))
        for index, (run, table) in enumerate(zip(runs, tables, strict=True)):
            own = size or max(size for _, size in table)
            found = {at: table[t, own] for at, t in enumerate(titles) if (t, own) in table}
            bars = panel.barh(
                [at - 0.4 + thickness * (index + 0.5) for at in found],
                [row.gigabytes for row in found.values()],
                thickness,
                color=f"C{index}",
            )
            texts = [f"{row.gigabytes:.1f}{'~' * row.noisy}" for row in found.values()]
            panel.bar_label(bars, texts, padding=2, size=7)
            if size is None:
                bars.set_label(f"{index + 1}. {run.name}: {run.cpu}, {run.isa}, {size_name(own)}")
        panel.set_yticks(range(len(titles)), titles if column == 0 else [""] * len(titles))
        panel.set_ylim(len(titles) - 0.5, -0.5)
        panel.margins(x=0.12)
    figure.legend(loc="outside upper left")
    return figure


def svg(figure: Figure) -> str:
    buffer = io.StringIO()
    figure.savefig(
        buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    text = buffer.getvalue()
    return text[text.index("<svg") :]


def tag(name: str, text: str, css_class: str = "") -> str:
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{name}{attribute}>{escape(text)}</{name}>"


def table(headings: Iterable[str], lines: Iterable[Iterable[str]], css_class: str) -> str:
    head = "".join(tag("th", text) for text in headings)
    body = "".join(f"<tr>{''.join(tag('td', text) for text in line)}</tr>\n" for line in lines)
    return f'<table class="{css_class}"><tr>{head}</tr>\n{body}</table>'


def chart(title: str, caption: str, figure: Figure | None, otherwise: str) -> str:
    if figure is None:
        return tag("h3", title) + tag("p", f"No chart: {otherwise}", "note")
    return tag("h3", title) + tag("p", caption, "note") + svg(figure)


def run_section(run: Run) -> list[str]:
    needs = "this file lacks the rows. Either preset has them, without --filter"
    lines = (
        [
            row.name,
            row.level,
            f"{row.giga_elements:.2f}",
            f"{row.gigabytes:.1f}",
            f"{row.share_of_copy:.0%}",
            f"{'noisy, ' * row.noisy}{row.spread:.1%}",
        ]
        for row in run.rows
    )
    headings = ["Row", "Level", "G elements/s", "GB/s", "Share of copy", "Spread"]
    noisy = sum(row.noisy for row in run.rows)
    return [
        tag("h2", f"{run.name}: {run.cpu}"),
        *(tag("p", f"Wrong result, not timed: {name}", "wrong") for name in run.wrong),
        chart(
            "Bandwidth against working set",
            "One thread, with masks half set.",
            bandwidth_chart(run),
            f"{needs}.",
        ),
        chart(
            "Speed against density",
            "One thread, in cache. The last mask is half set, in runs of 1,000 entries on average.",
            density_chart(run),
            f"{needs} and with a --max-size of 256KiB or more.",
        ),
        chart(
            "Thread scaling",
            "The chosen tier, beside memcpy on as many threads.",
            threads_chart(run),
            f"{needs} and on a machine with several threads.",
        ),
        "<details>",
        tag("summary", f"All {len(run.rows)} rows, of which {noisy} are noisy"),
        table(headings, lines, "figures"),
        "</details>",
    ]


def page(runs: Sequence[Run]) -> str:
    facts = [[label, *(run.facts[label] for run in runs)] for label in runs[0].facts]
    names = ["", *(run.name for run in runs)]
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>lanewise benchmark</title><style>{PAGE_STYLE}</style></head><body>",
        tag("h1", "lanewise benchmark"),
        tag(
            "p",
            "Figures are medians of interleaved repetitions, and bytes are logical reads plus "
            "writes. A hollow point or a ~ marks a noisy row, whose spread is above 10%.",
            "note",
        ),
        table(names, [line for line in facts if line[0] != "Flags"], "facts"),
        "<details>",
        tag("summary", "Compiler flags"),
        table(["File", "Flags"], ([run.name, run.facts["Flags"]] for run in runs), "facts"),
        "</details>",
        chart(
            "Machines side by side",
            "Each machine runs the tier that it chose.",
            machines_chart(runs),
            "it needs two or more files with rows in common.",
        ),
        *(part for run in runs for part in run_section(run)),
        "</body></html>\n",
    ]
    return "\n".join(parts)


def bandwidth_svg(run: Run, cases: Sequence[str]) -> str:
    known = distinct(rows[0].case for rows in kernels(run.plain_rows()).values())
    unknown = [case for case in cases if case not in known]
    figure = None if unknown else bandwidth_chart(run, cases)
    if figure is None:
        lacking = ", ".join(unknown) or "any kernel"
        raise ReportError(
            f"{run.name} has no bandwidth rows for {lacking}; it has: {', '.join(known) or 'none'}"
        )
    return svg(figure)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="lanewise-report", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="written by lanewise-bench --out")
    parser.add_argument("-o", "--out", type=Path, default="report.html", help="(%(default)s)")
    parser.add_argument("--svg", type=Path, help="also save the first file's bandwidth chart")
    parser.add_argument("--svg-cases", metavar="A,B", help="the cases in that chart (all)")
    options = parser.parse_args(arguments)
    if options.svg_cases and not options.svg:
        parser.error("--svg-cases needs --svg")

    files: list[Path] = options.files
    stems_differ = len({path.stem for path in files}) == len(files)
    try:
        runs = [load(path, path.stem if stems_differ else str(path)) for path in files]
        with mpl.rc_context(CHART_STYLE):
            outputs: dict[Path, str] = {}
            if options.svg:
                cases = options.svg_cases.split(",") if options.svg_cases else []
                outputs[options.svg] = bandwidth_svg(runs[0], cases)
            outputs[options.out] = page(runs)
        for path in outputs:
            if any(path.resolve() == file.resolve() for file in files):
                raise ReportError(f"{path} is an input; name another file to write")
        for path, text in outputs.items():
            path.write_text(text, encoding="utf-8")
            print(f"Wrote {path}")
    except (OSError, ReportError) as error:
        print(f"lanewise-report: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
