"""Times the command line and MCP on a new data folder and on a year's worth.

    python benches/interfaces.py FOLDER [--runs 10000]

FOLDER holds the two stores, which a second run uses again.
"""

import argparse
import asyncio
import random
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from statistics import median

from mcp import Client, StdioServerParameters
from recall import Product, short_notes

ROUNDS = 5
QUESTION = "when did the tip look double?"
NUMBERS = count(time.time_ns())


def scripts(runs: int) -> Iterator[str]:
    """Each leaves about twenty entries."""
    chance = random.Random(1)
    for note in short_notes(runs):
        bias_mv, setpoint_pa = chance.randrange(200, 2000), chance.randrange(10, 90)
        yield (
            f"bias {bias_mv} mV; with setpoint {setpoint_pa} pA: move to 1 nm, 2 nm; "
            f"move to 0 nm, 0 nm; frame size {chance.randrange(5, 90)} nm; read; "
            f"log {note['text'].replace(';', ',')}"
        )


def median_ms(work: Callable[[], object], before: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        before()
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return 1000 * median(times)


def command_line(product: Product) -> dict[str, float]:
    run, scratch = product.command, product.folder.parent
    notebook = scratch / "2026-05-07.md"

    def one_more_run() -> None:
        run("do", f"log checked the preamplifier, pass {next(NUMBERS)}")

    def new_notebook() -> None:
        notes = (
            f"Refill {next(NUMBERS)} of the cryostat went well." for _ in range(20)
        )
        notebook.write_text("\n\n".join(notes), encoding="utf-8")

    def timed(*args: str, before: Callable[[], object] = lambda: None) -> float:
        return median_ms(lambda: run(*args), before)

    page = scratch / "report.html"
    return {
        "start (`rules`)": timed("rules"),
        "`say` a script": timed("say", "bias 0.5 V"),
        "`memory compress`, one run": timed("memory", "compress", before=one_more_run),
        "`memory context`": timed("memory", "context"),
        "`runs`, all": timed("runs"),
        "`runs 1`": timed("runs", "1"),
        "`find`": timed("find", "preamplifier"),
        "`report 1`": timed(
            "report", "1", "-o", str(page), before=lambda: page.unlink(missing_ok=True)
        ),
        "`import`, 20 notes": timed("import", str(notebook), before=new_notebook),
        "`recall`": timed("recall", QUESTION),
    }


async def over_mcp(product: Product) -> dict[str, float]:
    options = ["--data", str(product.folder), "--instrument", "sim:max"]
    server = StdioServerParameters(
        command=str(product.binaries / "tipwright"),
        args=[*options, "mcp", "--allow-act"],
    )
    figures = {}
    async with Client(server) as client:
        for tool, arguments in [
            ("act", {"script": "bias 0.5 V"}),
            ("history", {"runs": "last 3"}),
            ("recall", {"query": QUESTION}),
        ]:
            times = []
            for _ in range(ROUNDS):
                started = time.perf_counter()
                assert not (await client.call_tool(tool, arguments)).is_error
                times.append(time.perf_counter() - started)
            figures[f"MCP `{tool}`"] = 1000 * median(times)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--binaries", type=Path, default=Path("target/release"))
    args = parser.parse_args()
    columns = []
    for runs in (1, args.runs):
        product = Product(args.binaries, args.folder / f"runs-{runs}")
        if not product.folder.exists():
            product.command("say", "-", lines=scripts(runs))
        print(product.command("memory", "stats")[0], flush=True)
        columns.append(command_line(product) | asyncio.run(over_mcp(product)))
    for work, new_ms in columns[0].items():
        print(f"| {work} | {new_ms:.0f} ms | {columns[1][work]:.0f} ms |")


if __name__ == "__main__":
    main()
