"""Reads a result file. What release 0.1.0 did not write is empty or None."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FORMAT = 1
UNITS = {"GiB": 2**30, "MiB": 2**20, "KiB": 2**10, "": 1}
ROW_NAME = re.compile(
    r"(?P<case>[^/]+)/(?P<dtype>[^/]+)/size:(?P<size>[1-9]\d{0,9})(?P<unit>[KMG]iB|)"
    r"(?:/density:(?P<density>[^/]+))?/isa:(?P<isa>[^/]+)/threads:(?P<threads>[1-9]\d{0,9})"
)
CONDITIONS = {
    "cycles": "Cycles",
    "cpus": "CPUs",
    "pinned": "Pinned",
    "cores": "Cores",
    "efficiency_cores": "Efficiency cores",
    "smt": "SMT",
    "numa_nodes": "NUMA nodes",
    "huge_pages": "Huge pages",
    "governor": "Governor",
    "hypervisor": "Hypervisor",
    "cpu_quota": "CPU quota",
    "stolen_time": "Stolen time",
    "other_programs": "Other programs",
    "shared_core": "On a shared core",
}


class ReportError(Exception):
    """A fault in the input, to be shown without a traceback."""


@dataclass(frozen=True)
class Row:
    """The median of one row's repetitions."""

    name: str
    anchor: str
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
    on_shared_core: bool
    cycles: float | None
    share_of_ceiling: float | None

    @property
    def title(self) -> str:
        return f"{self.case} {self.dtype}"

    @property
    def is_copy(self) -> bool:
        return self.case == "memcpy"

    @property
    def is_half_set(self) -> bool:
        return self.density in (None, "50")

    # Where the system reports no caches, these two go by the sizes that the scores then use.

    @property
    def is_in_own_cache(self) -> bool:
        return self.size <= 256 * 2**10 if self.level == "unknown" else self.level in ("L1", "L2")

    @property
    def is_in_memory(self) -> bool:
        return self.size >= 128 * 2**20 if self.level == "unknown" else self.level == "DRAM"


@dataclass(frozen=True)
class Score:
    value: float
    low: float
    high: float
    rows: list[str]


@dataclass(frozen=True)
class Ceiling:
    size: int
    isa: str
    threads: int
    gigabytes: dict[str, float]


@dataclass(frozen=True)
class Latency:
    size: int
    ns: float
    cycles: float


@dataclass(frozen=True)
class Instruction:
    latency: float
    throughput: float | None


@dataclass(frozen=True)
class RooflinePoint:
    """A kernel's speeds, as shares of its ceiling in memory. The row is that in memory."""

    row: Row
    in_cache: float
    in_memory: float


@dataclass(frozen=True)
class Run:
    """One result file."""

    name: str
    key: str  # stands for it in the page's anchors, where no text from a file may go
    cpu: str
    isa: str
    caches: dict[str, int]
    facts: dict[str, str]
    rows: list[Row]
    wrong: list[str]
    warnings: list[str]
    score_version: str
    scores: dict[tuple[str, str, str], Score]  # by profile, place and threads
    ceilings: list[Ceiling]
    latencies: list[Latency]
    measured_caches: list[Latency]
    instructions: dict[str, Instruction]
    gigahertz: dict[str, float]

    def plain_rows(self) -> list[Row]:
        return [row for row in self.rows if row.threads == 1 and row.is_half_set]

    def kernels_at(self, size: int, isa: str = "", threads: int = 1) -> dict[str, Row]:
        """By title, with masks half set. The tier is the chosen one unless `isa` is given."""
        wanted = (size, isa or self.isa, threads, True)
        return {
            r.title: r for r in self.rows if (r.size, r.isa, r.threads, r.is_half_set) == wanted
        }

    def size_in_cache(self) -> int | None:
        """The working set within L2 at which the most kernels ran."""
        sizes = {row.size for row in self.rows if row.is_in_own_cache}
        return max(
            sorted(sizes, reverse=True), key=lambda size: len(self.kernels_at(size)), default=None
        )

    def size_in_memory(self) -> int | None:
        return max((row.size for row in self.rows if row.is_in_memory), default=None)

    def roofline(self) -> list[RooflinePoint]:
        """On one thread, the slowest in cache first."""
        near = self.kernels_at(self.size_in_cache() or 0)
        points = [
            RooflinePoint(row, share * near[title].gigabytes / row.gigabytes, share)
            for title, row in self.kernels_at(self.size_in_memory() or 0).items()
            if (share := row.share_of_ceiling) and title in near
        ]
        return sorted(points, key=lambda point: point.in_cache)


def size_name(size: float) -> str:
    unit = next(unit for unit, factor in UNITS.items() if size >= factor)
    return f"{size / UNITS[unit]:g} {unit or 'B'}"


def distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def grouped(rows: Iterable[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def figure_in(record: dict[str, Any], field: str, least: float = 1e-12) -> float:
    value = float(record[field])
    if math.isnan(value) or not least <= value <= 1e18:
        raise ValueError(f"{field} is {value}")
    return value


def optional_figure_in(record: dict[str, Any], field: str) -> float | None:
    return figure_in(record, field) if field in record else None


def count_in(record: dict[str, Any], field: str) -> int:
    return int(figure_in(record, field, least=1))


def parse_row(record: dict[str, Any], anchor: str) -> Row:
    name = ROW_NAME.fullmatch(record["run_name"])
    if name is None:
        raise ValueError(f"{record['run_name']!r} is not a row's name")
    return Row(
        name=name[0],
        anchor=anchor,
        case=name["case"],
        dtype=name["dtype"],
        size=int(name["size"]) * UNITS[name["unit"]],
        density=name["density"],
        isa=name["isa"],
        threads=int(name["threads"]),
        level=str(record["label"]),
        giga_elements=figure_in(record, "items_per_second") / 1e9,
        gigabytes=figure_in(record, "bytes_per_second") / 1e9,
        share_of_copy=figure_in(record, "share_of_copy", least=0),
        spread=figure_in(record, "spread", least=0),
        noisy=float(record["noisy"]) > 0,
        on_shared_core=float(record.get("shared_core", 0)) > 0.5,
        cycles=optional_figure_in(record, "cycles_per_element"),
        share_of_ceiling=optional_figure_in(record, "share_of_ceiling"),
    )


def parse_score(one: dict[str, Any]) -> Score:
    value, low, high = (figure_in(one, field) for field in ("value", "low", "high"))
    return Score(value, low, high, [str(name) for name in one.get("rows", [])])


def parse_ceiling(one: dict[str, Any]) -> Ceiling:
    rates = one["bytes_per_second"]
    gigabytes = {mix: figure_in(rates, mix) / 1e9 for mix in rates}
    return Ceiling(count_in(one, "size"), str(one["isa"]), count_in(one, "threads"), gigabytes)


def parse_latency(one: dict[str, Any]) -> Latency:
    return Latency(count_in(one, "size"), figure_in(one, "ns"), figure_in(one, "cycles"))


def facts_in(context: dict[str, Any], caches: dict[str, int]) -> dict[str, str]:
    facts = {
        "CPU": context["lanewise_cpu"],
        "Caches": ", ".join(f"{level} {size_name(size)}" for level, size in caches.items()),
        "Threads": context["lanewise_threads"],
        "Tier chosen": f"{context['lanewise_isa']} (of {context['lanewise_isas']})",
        **{label: context.get(f"lanewise_{key}", "") for key, label in CONDITIONS.items()},
        "lanewise": context["lanewise_version"],
        "Compiler": context["lanewise_compiler"],
        "Preset and seed": f"{context['lanewise_preset']}, {context['lanewise_seed']}",
        "Date": context["date"],
        "Flags": context["lanewise_flags"],
    }
    return {label: str(fact) for label, fact in facts.items()}


def parse_run(name: str, key: str, document: dict[str, Any]) -> Run:
    context, records = document["context"], document["benchmarks"]
    caches = {
        f"L{cache['level']}": count_in(cache, "size")
        for cache in context["caches"]
        if cache["type"] != "Instruction" and float(cache["size"]) > 0
    }
    medians = [one for one in records if one.get("aggregate_name") == "median"]
    warnings = [str(text) for text in document.get("warnings", [])]
    if context.get("lanewise_interrupted") == "yes":
        warnings.insert(0, "The run was interrupted, so rows are missing.")
    clocks = document.get("clocks_hz", {})
    return Run(
        name=name,
        key=key,
        cpu=str(context["lanewise_cpu"]),
        isa=str(context["lanewise_isa"]),
        caches=caches,
        facts=facts_in(context, caches),
        rows=[parse_row(one, f"row-{key}-{index}") for index, one in enumerate(medians)],
        wrong=distinct(str(one["run_name"]) for one in records if one.get("error_occurred")),
        warnings=warnings,
        score_version=str(context.get("lanewise_score_version", "")),
        scores={
            (str(one["profile"]), str(one["place"]), str(one["threads"])): parse_score(one)
            for one in document.get("scores", [])
        },
        ceilings=[parse_ceiling(one) for one in document.get("ceilings", [])],
        latencies=[parse_latency(one) for one in document.get("latencies", [])],
        measured_caches=[parse_latency(one) for one in document.get("measured_caches", [])],
        instructions={
            str(one["name"]).removeprefix("probe/"): Instruction(
                figure_in(one, "latency", least=0), optional_figure_in(one, "throughput")
            )
            for one in document.get("instructions", [])
        },
        gigahertz={str(tier): figure_in(clocks, tier) / 1e9 for tier in clocks},
    )


def load(path: Path, name: str, key: str) -> Run:
    hint = "lanewise-bench --out FILE writes one"
    content = path.read_bytes()
    try:
        document = json.loads(content)
    except (RecursionError, ValueError) as error:
        is_cut = b'"context"' in content[:40] and content.count(b"{") > content.count(b"}")
        cause = "it is cut short" if is_cut else error if content else "it is empty"
        raise ReportError(f"{path} is not a JSON file ({cause}); {hint}") from error
    context = document.get("context") if isinstance(document, dict) else None
    if not isinstance(context, dict) or "lanewise_format" not in context:
        raise ReportError(f"{path} is not a result file of lanewise-bench; {hint}")
    if context["lanewise_format"] != str(FORMAT):
        raise ReportError(
            f"{path} is in format {context['lanewise_format']}, and this program reads format "
            f"{FORMAT}; use the lanewise-report that came with that lanewise-bench"
        )
    try:
        run = parse_run(name, key, document)
    except KeyError as error:
        raise ReportError(f"{path} is damaged: the field {error} is missing") from error
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise ReportError(f"{path} is damaged: {error}") from error
    if not (run.rows or run.wrong or run.ceilings or run.latencies or run.instructions):
        raise ReportError(f"{path} holds no measurements")
    return run
