"""A data folder with a year's worth in it, for `interfaces.py`. Each step is done once."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from recall import Product, short_notes

TURNS_A_SLICE = 400
SLICES = 3


@dataclass
class Folder:
    binaries: Path
    path: Path

    def line(self, *args: str, model: str = "none") -> list[str]:
        options = ["--data", str(self.path), "--instrument", "sim:max"]
        program = str(self.binaries / "tipwright")
        return [program, *options, "--model", model, "--yes", *args]

    def run(self, *args: str, model: str = "none", stdin: str = "") -> None:
        line = self.line(*args, model=model)
        done = subprocess.run(
            line, input=stdin, capture_output=True, encoding="utf-8", check=False
        )
        if done.returncode:
            raise SystemExit(f"{args}: {done.stdout[-500:]}{done.stderr[-500:]}")

    def count(self, query: str) -> int:
        """Straight from the journal, since a command would take too long to poll with."""
        address = f"{(self.path / 'journal.db').resolve().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True)) as db:
            return int(db.execute(query).fetchone()[0] or 0)


def scripts(first: int, count: int) -> Iterator[str]:
    """Each logs a note. Few change the junction, since the executor then waits for Z."""
    for number, note in islice(enumerate(short_notes(first + count), 1), first, None):
        chance = random.Random(number)
        if number % 10 == 0:
            yield f"bias {chance.randrange(200, 2000)} mV; "
            yield f"setpoint {chance.randrange(10, 90)} pA; "
        yield f"frame size {chance.randrange(5, 90)} nm; "
        if number % 100 == 0:
            yield "frame pixels 32; scan; "
        yield f"log {note['text'].replace(';', ',')}\n"


def work(folder: Folder, runs: int) -> None:
    done = folder.count("SELECT max(id) FROM runs") if folder.path.exists() else 0
    folder.run("say", "-", stdin="".join(scripts(done, runs)))


def sleep_a_slice(folder: Folder) -> None:
    """Ends a first sleep with Ctrl-C, and says what it had done by then."""
    summarised = "SELECT count(*) FROM turns WHERE summarised"
    before, cpu_before_s = folder.count(summarised), sum(os.times()[2:4])
    quiet = subprocess.DEVNULL
    line = folder.line("memory", "sleep")
    with subprocess.Popen(line, stdin=quiet, stdout=quiet, stderr=quiet) as sleep:
        while folder.count(summarised) < before + TURNS_A_SLICE:
            if sleep.poll() is not None:
                return
            time.sleep(0.2)
        woken = time.perf_counter()
        sleep.send_signal(signal.SIGINT)
    waking_ms = 1000 * (time.perf_counter() - woken)
    turns = folder.count(summarised) - before
    cpu_ms = 1000 * (sum(os.times()[2:4]) - cpu_before_s) / turns
    print(
        f"A first sleep, from turn {before}: {turns} turns at {cpu_ms:.1f} ms of CPU "
        f"each; it ended {waking_ms:.0f} ms after Ctrl-C",
        flush=True,
    )


def pretend_to_have_slept(folder: Folder) -> None:
    """Sleeping on it all would take hours, so each unread turn gets a copy of a real memo."""
    with closing(sqlite3.connect(folder.path / "journal.db")) as db, db:
        names = [row[1] for row in db.execute("PRAGMA table_info(memos)")]
        own = {"id": ":real + place", "entry": "turn", "run": "turn_run"}
        values = ", ".join(own.get(name, f'"{name}"') for name in names)
        real = {"real": db.execute("SELECT max(id) FROM memos").fetchone()[0]}
        for statement in f"""
            UPDATE memos SET compared = 1, tries_left = 0;
            CREATE TEMP TABLE unread AS
                SELECT row_number() OVER (ORDER BY id) AS place, id AS turn, run AS turn_run
                FROM entries WHERE kind IN ('operator', 'log', 'imported')
                    AND id > (SELECT max(entry) FROM turns WHERE summarised);
            REPLACE INTO turns SELECT turn, '[]', 10, 1, 1 FROM unread;
            INSERT INTO memos SELECT {values} FROM unread JOIN memos ON id = place % :real + 1;
            INSERT INTO memo_vectors
                SELECT :real + place, vector FROM unread
                JOIN memo_vectors ON memo = place % :real + 1;
            INSERT INTO memo_search (rowid, words) SELECT id, words FROM memos WHERE id > :real
        """.split(";"):
            db.execute(statement, real)


def a_year(binaries: Path, stores: Path, runs: int, notes: int) -> Folder:
    year = Folder(binaries, stores / f"year-{runs}-{notes}")
    if not year.path.exists():
        # `recall.py scale` keeps the same store, and embedding it is the slowest step.
        embedded = Product(binaries, stores / f"notes-{notes}")
        embedded.fill(short_notes(notes))
        shutil.copytree(embedded.folder, year.path)
    work(year, max(0, runs - year.count("SELECT max(id) FROM runs")))
    if year.count("SELECT count(*) FROM turns") < notes + runs:
        for _ in range(SLICES):
            sleep_a_slice(year)
        pretend_to_have_slept(year)
    # It also embeds the runs' notes.
    year.run("memory", "sleep")
    return year
