"""The small result files that come with the program, one for each processor."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .runs import ReportError, Run, load

FOLDER = Path(__file__).parent / "references"
ROW_FIELDS = {
    "aggregate_name",
    "bytes_per_second",
    "cycles_per_element",
    "items_per_second",
    "label",
    "noisy",
    "repetitions",
    "run_name",
    "share_of_ceiling",
    "share_of_copy",
    "shared_core",
    "spread",
}


def load_references() -> list[Run]:
    paths = sorted(FOLDER.glob("*.json"))
    return [load(path, f"{path.stem} (reference)", f"r{i}") for i, path in enumerate(paths)]


def reference_text(path: Path, run: Run) -> str:
    """The file without its repetitions, its unscored rows and the name of its host."""
    if not run.scores:
        raise ReportError(f"{path} has no scores, so it cannot be a reference")
    document = json.loads(path.read_bytes(), parse_float=lambda text: float(f"{float(text):.4g}"))
    document["context"].pop("host_name", None)
    scored = {name for score in document["scores"] for name in score.pop("rows", [])}
    document["benchmarks"] = [
        {field: value for field, value in one.items() if field in ROW_FIELDS}
        for one in document["benchmarks"]
        if one.get("aggregate_name") == "median" and (one["run_name"] in scored or not scored)
    ]
    document["ceilings"] = [one for one in document.get("ceilings", []) if one["isa"] == run.isa]

    def one_item_a_line(value: Any) -> str:
        if not isinstance(value, list) or not value:
            return json.dumps(value, indent=1)
        return "[\n" + ",\n".join(json.dumps(one, separators=(",", ":")) for one in value) + "\n]"

    fields = (f"{json.dumps(key)}: {one_item_a_line(value)}" for key, value in document.items())
    return "{\n" + ",\n".join(fields) + "\n}\n"
