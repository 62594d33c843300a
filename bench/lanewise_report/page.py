"""Lays the page out. Text becomes markup only in `tag`, which escapes it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from matplotlib.figure import Figure

from . import charts
from .findings import Link, Sentence, contrast, findings, instruction_anchor, link
from .runs import Run, distinct, size_name

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 1100px; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
a { color: #005a8f } li { margin: .3rem 0 } :target { background: #fff3b0 }
svg { max-width: 100%; height: auto }
.scroll { overflow: auto } .wide svg { min-width: 760px } .long { max-height: 70vh }
.long th { position: sticky; top: 0; background: #fff } .long tr { scroll-margin-top: 4rem }
table { border-collapse: collapse; font-size: 13px }
th, td { padding: 3px 12px 3px 0; border-bottom: 1px solid #eee; text-align: left;
         vertical-align: top }
.figures :is(th, td) + * { text-align: right; font-variant-numeric: tabular-nums }
.long td { white-space: nowrap }
.scores td + td { width: 7rem; padding-right: 6px } .scores small { color: #555 }
.scores .profile { font-weight: bold; padding-top: .8rem }
.bar { display: block; height: 4px; margin-left: auto; background: #0072b2 }
.reference { color: #555 } .reference .bar { background: #aaa }
.key { columns: 11rem; column-gap: 2rem; font-size: 13px; padding-left: 2rem } .key li { margin: 0 }
.note { color: #555 } .wrong { color: #b00020; font-weight: bold } .warning { color: #8a4b00 }
@media (max-width: 600px) {
  .scores small { display: block } .scores th { font-size: 11px; padding-right: 6px }
  ul { padding-left: 1.2rem }
}
summary { cursor: pointer; margin: .5rem 0 }
"""
SCORE_COLUMNS = {
    ("cache", "one"): "One thread, in cache",
    ("memory", "one"): "One thread, beyond",
    ("cache", "all"): "All threads, in cache",
    ("memory", "all"): "All threads, beyond",
}


class Markup(str):
    """Finished HTML."""


def tag(name: str, *content: str, **attributes: str) -> Markup:
    """The attribute `css` stands for `class`. Empty attributes are left out."""
    inner = "".join(part if isinstance(part, Markup) else escape(part) for part in content)
    pairs = (("class" if key == "css" else key, value) for key, value in attributes.items())
    opening = name + "".join(f' {key}="{escape(value)}"' for key, value in pairs if value)
    return Markup(f"<{opening}>{inner}</{name}>")


def note(text: str) -> Markup:
    return tag("p", text, css="note")


def line(cells: Iterable[str], **attributes: str) -> Markup:
    return tag("tr", *(tag("td", cell) for cell in cells), **attributes)


def table(headings: Iterable[str], lines: Iterable[Markup], css: str = "") -> Markup:
    head = tag("tr", *(tag("th", text) for text in headings))
    return tag("div", tag("table", head, *lines), css=f"scroll {css}")


def shown(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def chart(
    title: str, caption: str, figure: Figure | None, otherwise: str, name: str = ""
) -> list[Markup]:
    heading = tag("h3", title, id=name)
    if figure is None:
        return [heading, note(f"No chart: {otherwise}")]
    # On a phone, a chart of several panels scrolls. It would be too small to read if it shrank.
    css = "scroll wide" if figure.get_figwidth() > 6 else "scroll"
    return [heading, note(caption), tag("div", Markup(charts.svg(figure)), css=css)]


def scores(runs: Sequence[Run], references: Sequence[Run]) -> list[Markup]:
    version = next((run.score_version for run in runs if run.scores), None)
    if version is None:
        return [note("No scores: they need a run of a release after 0.1.0, without --filter.")]
    scored = [run for run in [*runs, *references] if run.score_version == version and run.scores]

    def cell(run: Run, key: tuple[str, str, str]) -> str:
        if key not in run.scores:
            return ""
        score = run.scores[key]
        best = max(one.scores[key].value for one in scored if key in one.scores)
        # The interval is a factor to each side. No percentage describes a wide one.
        margin = score.high / score.value - 1
        return tag(
            "span",
            f"{score.value:.1f} ",
            tag("small", f"±{margin:.0%}" if margin < 1 else "noisy"),
            tag("span", css="bar", style=f"width: {score.value / best:.0%}"),
        )

    lines = []
    for profile in distinct(key[0] for run in scored for key in run.scores):
        lines.append(tag("tr", tag("td", profile, css="profile", colspan="5")))
        for run in scored:
            cells = (cell(run, (profile, *column)) for column in SCORE_COLUMNS)
            lines.append(line([run.name, *cells], css="reference" * (run in references)))
    return [
        note(
            "Geometric means of GB/s over each profile's rows, with their 95% confidence "
            f"intervals. Score version {version}."
        ),
        table(["", *SCORE_COLUMNS.values()], lines, "figures scores"),
        *(note(f"{run.name} has no scores of that version.") for run in runs if run not in scored),
    ]


def anchor(to: Link) -> Markup:
    return tag("a", to.text, href=f"#{to.anchor}")


def sentence(words: Sentence) -> Markup:
    return tag("li", *(anchor(word) if isinstance(word, Link) else word for word in words))


def conclusions(run: Run, others: Sequence[Run]) -> list[Markup]:
    sentences = [*findings(run), *(words for other in others for words in contrast(run, other))]
    return [
        tag("h3", f"{run.name}: {run.cpu}"),
        *(tag("p", f"Wrong result, not timed: {name}", css="wrong") for name in run.wrong),
        *(tag("p", f"Warning: {text}", css="warning") for text in run.warnings),
        tag("ul", *map(sentence, sentences)) if sentences else note("Too few rows for a finding."),
    ]


def machines(runs: Sequence[Run]) -> list[Markup]:
    labels = [label for label in runs[0].facts if label != "Flags"]
    facts = [line([label, *(run.facts[label] for run in runs)]) for label in labels]
    flags = (line([run.name, run.facts["Flags"]]) for run in runs)
    return [
        table(["", *(run.name for run in runs)], facts),
        tag("details", tag("summary", "Compiler flags"), table(["File", "Flags"], flags)),
    ]


def instructions(runs: Sequence[Run]) -> Markup:
    def cells(run: Run, name: str) -> list[str]:
        cost = run.instructions.get(name)
        return [f"{cost.latency:.1f}", shown(cost.throughput, ".2f")] if cost else ["", ""]

    lines = (
        line([name, *(c for run in runs for c in cells(run, name))], id=instruction_anchor(name))
        for name in distinct(name for run in runs for name in run.instructions)
    )
    headings = (text for run in runs for text in (f"{run.name}: latency", "throughput"))
    return table(["Cycles a step", *headings], lines, "figures")


def all_rows(run: Run) -> list[Markup]:
    lines = (
        line(
            [
                row.name,
                row.level,
                f"{row.giga_elements:.2f}",
                f"{row.gigabytes:.1f}",
                f"{row.share_of_copy:.0%}",
                f"{'shared core, ' * row.on_shared_core}{'noisy, ' * row.noisy}{row.spread:.1%}",
                shown(row.cycles, ".3f"),
                shown(row.share_of_ceiling, ".0%"),
            ],
            id=row.anchor,
        )
        for row in run.rows
    )
    headings = ["Row", "Level", "G elements/s", "GB/s", "Share of copy", "Spread"]
    estimated = " (estimated)" * (run.facts["Cycles"] == "estimated")
    headings += [f"Cycles/element{estimated}", "Share of ceiling"]
    noisy = sum(row.noisy for row in run.rows)
    return [
        tag("h3", f"All {len(run.rows)} rows, of which {noisy} are noisy"),
        table(headings, lines, "figures long"),
    ]


def ceiling_table(run: Run) -> Markup:
    mixes = distinct(mix for ceiling in run.ceilings for mix in ceiling.gigabytes)
    lines = (
        line(
            [
                f"{size_name(one.size)}, {one.isa}, {one.threads} thread(s)",
                *(shown(one.gigabytes.get(mix), ".1f") for mix in mixes),
            ]
        )
        for one in run.ceilings
    )
    figures = table(["GB/s", *mixes], lines, "figures long")
    return tag("details", tag("summary", "The ceilings as a table"), figures)


def details(run: Run) -> list[Markup]:
    needs = "this file lacks the rows. Either preset has them, without --filter"
    needs_newer = "it needs a run of a release after 0.1.0, without --filter"
    clocks = [line([tier, f"{clock:.2f}"]) for tier, clock in run.gigahertz.items()]
    return [
        tag("h2", f"{run.name}: {run.cpu}"),
        *chart(
            "Roofline",
            "One thread. A kernel is no faster than its core (the slope) or than memory (the flat "
            "roof). One far below both waits for memory without filling its bandwidth.",
            charts.roofline_chart(run),
            f"{needs_newer} or --max-size.",
        ),
        tag("ol", *(tag("li", anchor(link(one.row))) for one in run.roofline()), css="key"),
        *chart(
            "Bandwidth against working set",
            "One thread, with masks half set.",
            charts.bandwidth_chart(run),
            f"{needs}.",
        ),
        *chart(
            "Speed against density",
            "One thread, in cache. The last mask is half set, in runs of 1,000 entries on average.",
            charts.density_chart(run),
            f"{needs} and with a --max-size of 256KiB or more.",
        ),
        *chart(
            "Thread scaling",
            "The chosen tier at the largest size, beside memcpy on as many threads.",
            charts.threads_chart(run),
            f"{needs} and on a machine with several threads.",
        ),
        *chart(
            "Ceilings",
            "Loops that only move data. merge reads two arrays and writes a third, and update "
            "works in place.",
            charts.ceilings_chart(run),
            f"{needs_newer}.",
        ),
        *[ceiling_table(run)] * bool(run.ceilings),
        *chart(
            "Latency",
            "The bands are the caches that the system reports, and the dotted lines those that the "
            "curve shows.",
            charts.latency_chart(run),
            f"{needs_newer}.",
            f"latency-{run.key}",
        ),
        *[tag("h3", "Clock", id=f"clock-{run.key}"), table(["Tier", "GHz"], clocks, "figures")]
        * bool(clocks),
        *all_rows(run),
    ]


def page(runs: Sequence[Run], references: Sequence[Run]) -> str:
    parts = [
        tag("h1", "lanewise benchmark"),
        tag("h2", "Scores"),
        *scores(runs, references),
        tag("h2", "Findings"),
        # The first run stands beside the references, and each other one beside the first.
        *conclusions(runs[0], references),
        *(part for run in runs[1:] for part in conclusions(run, runs[:1])),
        tag("h2", "Machines"),
        note(
            "Figures are medians of interleaved repetitions, and bytes are logical reads plus "
            "writes. A hollow point or a ~ marks a noisy row, whose spread is above 10%."
        ),
        *machines([*runs, *references]),
        *chart(
            "Machines side by side",
            "Each machine runs the tier that it chose.",
            charts.machines_chart(runs),
            "it needs two or more files with rows in common.",
        ),
        *(part for run in runs for part in details(run)),
        tag("h2", "Instructions"),
        instructions([run for run in [*runs, *references] if run.instructions]),
    ]
    head = (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>lanewise benchmark</title><style>{STYLE}</style></head><body>"
    )
    return "\n".join([head, *parts, "</body></html>\n"])
