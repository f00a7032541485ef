"""Compares what Tipwright reads from a folder of real files with the folder's expected.json.

That file holds what other readers found, with pixels in the order of the file.

Usage: real_files.py TIPWRIGHT FOLDER
"""

import csv
import json
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

Json = dict[str, Any]
Columns = dict[str, list[float | None]]
# What it is, what was read, and what is expected.
Fact = tuple[str, object, object]


def inspect(program: str, file: Path) -> tuple[Json, Columns]:
    """The summary of a file, and the columns of its export."""
    command = [program, "inspect", str(file)]
    summary = json.loads(subprocess.check_output([*command, "--json"]))
    with TemporaryDirectory() as folder:
        export = Path(folder, "export.csv")
        subprocess.run(
            [*command, "--export", str(export)], check=True, capture_output=True
        )
        with export.open(encoding="utf-8-sig", newline="") as table:
            columns = list(zip(*csv.reader(table), strict=True))
    return summary, {
        title: [float(cell) if cell else None for cell in cells]
        for title, *cells in columns
    }


def plane_facts(
    title: str,
    values: list[float | None],
    expected: Json,
    shape: list[int],
    flips: list[bool],
) -> Iterator[Fact]:
    for pixel in expected["pixels"]:
        row, column = (
            count - 1 - pixel[axis] if flip else pixel[axis]
            for axis, count, flip in zip(("row", "col"), shape, flips, strict=True)
        )
        yield (
            f"{title} at {row}, {column}",
            values[row * shape[1] + column],
            pixel["value"],
        )
    measured = [value for value in values if value is not None]
    yield f"{title} gaps", len(values) - len(measured), expected["nan_count"]
    yield f"{title} minimum", min(measured, default=None), expected["min"]
    yield f"{title} maximum", max(measured, default=None), expected["max"]


def sxm_facts(summary: Json, columns: Columns, expected: Json) -> Iterator[Fact]:
    frame, shape = summary["frame"], expected["shape_rows_cols"]
    yield "range", [frame["width"], frame["height"]], expected["range_m"]
    yield "centre", [frame["center"]["x"], frame["center"]["y"]], expected["offset_m"]
    yield "feedback", summary["feedback"] == "on", expected["feedback_on"]
    for name, unit in zip(expected["channels"], expected["units"], strict=True):
        label = name.replace("_", " ")
        yield f"has {label}", f"{label} ({unit})" in columns, True
        for direction, plane in expected["data"].get(name, {}).items():
            backward = direction == "backward"
            title = f"{label}{' [bwd]' * backward} ({unit})"
            flips = [expected["scan_dir"] == "up", backward]
            yield from plane_facts(title, columns[title], plane, shape, flips)


def dat_facts(summary: Json, columns: Columns, expected: Json) -> Iterator[Fact]:
    yield "points", summary["size"]["points"], expected["rows"]
    # The export puts a title's unit last, where a file may have a tag after it.
    words = [
        [sorted(title.split()) for title in it] for it in (columns, expected["columns"])
    ]
    yield "columns", words[0], words[1]
    by_title = dict(zip(expected["columns"], columns.values(), strict=True))
    position = summary["position"] or {}
    yield (
        "position",
        [position.get("x"), position.get("y")],
        [expected["x_m"], expected["y_m"]],
    )
    for title, values in expected["values"].items():
        for point, value in values.items():
            yield f"{title} at {point}", by_title[title][int(point)], value


def gsf_facts(summary: Json, columns: Columns, expected: Json) -> Iterator[Fact]:
    frame, metadata = summary["frame"], expected["metadata"]
    yield (
        "range",
        [frame["width"], frame["height"]],
        [metadata["XReal"], metadata["YReal"]],
    )
    title, shape = (
        f"{metadata['Title']} ({metadata['ZUnits']})",
        expected["shape_rows_cols"],
    )
    yield from plane_facts(
        title, columns[title], expected["data"], shape, [False, False]
    )


def facts(program: str, file: Path, expected: Json) -> Iterator[Fact]:
    summary, columns = inspect(program, file)
    yield "bias", summary["bias"], expected.get("bias_v")
    yield "setpoint", summary["setpoint"], expected.get("setpoint")
    if shape := expected.get("shape_rows_cols"):
        yield "size", [summary["size"]["lines"], summary["size"]["pixels"]], shape
    of_format = {".sxm": sxm_facts, ".dat": dat_facts, ".gsf": gsf_facts}[file.suffix]
    yield from of_format(summary, columns, expected)


def agree(read: object, expected: object) -> bool:
    if isinstance(read, list) and isinstance(expected, list):
        return len(read) == len(expected) and all(map(agree, read, expected))
    if isinstance(read, float) and isinstance(expected, float):
        return math.isclose(read, expected, rel_tol=2e-6)
    return read == expected


def main(program: str, folder: Path) -> None:
    files = json.loads((folder / "expected.json").read_bytes())
    found = [
        (name, *fact)
        for name, expected in files.items()
        if not name.startswith("_")
        for fact in facts(program, folder / name, expected)
    ]
    wrong = [
        f"{name}: {what} is {read}, not {expected}"
        for name, what, read, expected in found
        if not agree(read, expected)
    ]
    if wrong or not found:
        raise SystemExit("\n".join(wrong) or "expected.json names no file")
    print(f"{len(found)} facts of {len({name for name, *_ in found})} real files agree")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
