"""Times the command line, MCP and the window, on a new data folder and on a year's worth.

    python benches/interfaces.py FOLDER

FOLDER keeps the year's store, which a second run uses again. The two folders take turns, and
each figure is a median: wall time, and in brackets CPU time.
"""

import argparse
import asyncio
import os
import resource
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import window
from mcp import Client, StdioServerParameters
from recall import short_notes
from year import Folder, a_year, work

QUESTION = "How heavy is Maple mica?"
RUNS_A_DAY, NOTES_A_DAY = 30, 20

# What was timed, its wall time and its CPU time, in seconds.
Sample = tuple[str, float, float | None]


def new_notebook(folder: Folder) -> Path:
    """Notes that the folder does not hold yet."""
    known = folder.count("SELECT sum(entries) FROM sources")
    notes = list(short_notes(known + NOTES_A_DAY))[known:]
    file = folder.path / "notebooks" / f"{time.strftime('%Y-%m-%d')}-{known}.md"
    file.parent.mkdir(exist_ok=True)
    file.write_text("\n\n".join(note["text"] for note in notes), encoding="utf-8")
    return file


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def command_line(folder: Folder) -> Iterator[Sample]:
    """One day: its runs, its notebook, its sleep and its report."""

    def timed(name: str, *args: str, model: str = "none") -> Sample:
        started, cpu_s = time.perf_counter(), children_cpu_s()
        folder.run(*args, model=model)
        return name, time.perf_counter() - started, children_cpu_s() - cpu_s

    yield timed("start: `rules`", "rules")
    yield timed("say: a script", "say", "bias 0.5 V")
    yield timed("say: words", "say", "Please set the bias to 0.4 V", model="local")
    yield timed("compress", "memory", "compress")
    work(folder, RUNS_A_DAY)
    yield timed("import", "import", str(new_notebook(folder)))
    yield timed("sleep", "memory", "sleep")
    yield timed("recall", "recall", QUESTION)
    yield timed("history: `runs 1`", "runs", "1")
    yield timed("history: `find`", "find")
    yield timed("history: `find` a word in no run", "find", "helium")
    yield timed("history: `runs`, all of them", "runs")
    yield timed("context for a message", "memory", "context", QUESTION)
    yield timed("report: one run", "report", "1")
    yield timed("report: the last night", "report")


def over_mcp(folder: Folder) -> list[Sample]:
    program, *args = folder.line("mcp", "--allow-act")
    server = StdioServerParameters(command=program, args=args, env=dict(os.environ))

    async def converse() -> list[Sample]:
        started = time.perf_counter()
        async with Client(server) as client:
            await client.list_tools()
            samples: list[Sample] = [("start", time.perf_counter() - started, None)]
            for name, tool, arguments in [
                ("history", "history", {"runs": "last 3"}),
                ("recall: the first", "recall", {"query": QUESTION}),
                ("recall: later ones", "recall", {"query": QUESTION}),
                ("say: `act`", "act", {"script": "bias 0.5 V"}),
            ]:
                started = time.perf_counter()
                assert not (await client.call_tool(tool, arguments)).is_error, name
                samples.append((name, time.perf_counter() - started, None))
        return samples

    return asyncio.run(converse())


def in_the_window(folder: Folder) -> list[Sample]:
    times = window.one_round(folder, QUESTION, new_notebook(folder))
    return [(name, wall_s, None) for name, wall_s in times.items()]


Interface = Callable[[Folder], Iterator[Sample] | list[Sample]]
INTERFACES: dict[str, Interface] = {
    "command": command_line,
    "mcp": over_mcp,
    "window": in_the_window,
}


def cell(samples: list[Sample]) -> str:
    cpu_s = [cpu_s for _, _, cpu_s in samples if cpu_s is not None]
    wall = f"{1000 * median(wall_s for _, wall_s, _ in samples):,.0f}"
    return f"{wall} ({1000 * median(cpu_s):,.0f})" if cpu_s else wall


def compare(name: str, first_run: Folder, year: Folder, rounds: int) -> None:
    rows: dict[str, tuple[list[Sample], list[Sample]]] = defaultdict(lambda: ([], []))
    for _ in range(rounds):
        with tempfile.TemporaryDirectory(dir=year.path.parent) as place:
            new = Folder(year.binaries, Path(place, "new"))
            shutil.copytree(first_run.path, new.path)
            for column, folder in enumerate([new, year]):
                for sample in INTERFACES[name](folder):
                    rows[sample[0]][column].append(sample)
    print(f"\n| {name}, ms, at load {os.getloadavg()[0]:.1f} | New | A year |")
    for what, columns in rows.items():
        print(f"| {what} | {' | '.join(map(cell, columns))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binaries", type=Path, default=Path("target/release"))
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--entries", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=INTERFACES, nargs="+", default=INTERFACES)
    args = parser.parse_args()
    # Waiting threads spin, which would count as work.
    os.environ.update(CANDLE_NUM_THREADS="1", RAYON_NUM_THREADS="1")
    year = a_year(args.binaries.resolve(), args.folder, args.runs, args.entries)
    with tempfile.TemporaryDirectory() as place:
        first_run = Folder(year.binaries, Path(place, "new"))
        work(first_run, 1)
        # The first use of a model downloads or prepares it.
        first_run.run("say", "What is the bias?", model="local")
        first_run.run("memory", "sleep")
        for name in args.only:
            compare(name, first_run, year, args.rounds)


if __name__ == "__main__":
    main()
