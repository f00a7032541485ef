"""Recall: LoCoMo with each stage off, planted facts, and 200,000 entries beside a NumPy scan.

    cargo build --release --bin tipwright --example recall
    python benches/recall.py locomo FOLDER LOCOMO.json
    python benches/recall.py planted FOLDER benches/data/planted-third.txt
    python benches/recall.py scale FOLDER

FOLDER holds the stores, which a second run uses again. Only `scale` needs NumPy and psutil.
It gives both sides one thread and compares CPU time, so other work on the machine matters little.
"""

import argparse
import importlib
import json
import os
import random
import re
import sqlite3
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean, median
from typing import Any

STAGES = ["reranking", "words", "glossary", "meaning", "context", "dates", "speakers"]

DATA = Path(__file__).parent / "data"
NAMES = "Alder Birch Cedar Hazel Juniper Larch Maple Poplar Rowan Willow".split()  # noqa: SIM905


def read_facts(file: Path) -> list[list[str]]:
    """What was noted, how it is asked for later, and its unit."""
    lines = file.read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


class Product:
    def __init__(self, binaries: Path, folder: Path) -> None:
        self.binaries, self.folder = binaries, folder

    def command(self, *args: str, lines: Iterable[str] = ()) -> list[Any]:
        options = [
            "--data",
            str(self.folder),
            "--instrument",
            "sim:max",
            "--model",
            "none",
        ]
        line = [str(self.binaries / "tipwright"), *options, "--yes", "--json", *args]
        text = "".join(f"{it}\n" for it in lines)
        done = subprocess.run(
            line, input=text, capture_output=True, encoding="utf-8", check=False
        )
        if done.returncode:
            raise SystemExit(done.stderr[-1000:])
        return [json.loads(it) for it in done.stdout.splitlines()]

    def fill(self, turns: Iterable[dict[str, str]]) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        file = self.folder.with_suffix(".jsonl")
        file.write_text("".join(f"{json.dumps(turn)}\n" for turn in turns))
        self.command("import", str(file))


class Probe:
    """The `recall` example, which times single calls in a process that stays."""

    def __init__(self, product: Product) -> None:
        line = [str(product.binaries / "examples" / "recall"), str(product.folder)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(line, stdin=pipe, stdout=pipe, encoding="utf-8")

    def __call__(self, job: str, **fields: object) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps({"job": job, **fields}), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def close(self) -> None:
        self.process.communicate()


def locomo_turns(conversation: Any) -> Iterator[dict[str, str]]:
    threads = (key for key in conversation if re.fullmatch(r"session_\d+", key))
    for thread in sorted(threads, key=lambda key: int(key.removeprefix("session_"))):
        at = datetime.strptime(
            conversation[f"{thread}_date_time"], "%I:%M %p on %d %B, %Y"
        )
        for turn in conversation[thread]:
            picture = (
                f" [image: {turn['blip_caption']}]" if "blip_caption" in turn else ""
            )
            place = {"thread": thread, "ref": turn["dia_id"], "time": at.isoformat()}
            yield {**place, "speaker": turn["speaker"], "text": turn["text"] + picture}


def locomo(binaries: Path, folder: Path, file: Path, off: list[str] | None) -> None:
    variants = [
        [],
        *(["reranking", stage] for stage in (STAGES if off is None else off)),
    ]
    scores: list[list[list[float]]] = [[] for _ in variants]
    for sample in json.loads(file.read_bytes()):
        turns = list(locomo_turns(sample["conversation"]))
        product = Product(binaries, folder / sample["sample_id"])
        product.fill(turns)
        for each in scores:
            each.append([])
        with closing(Probe(product)) as probe:
            for qa in sample["qa"]:
                cited = re.findall(r"D:?(\d+):(\d+)", " ".join(qa["evidence"]))
                evidence = {f"D{int(a)}:{int(b)}" for a, b in cited} & {
                    it["ref"] for it in turns
                }
                if not evidence or qa["category"] == 5:
                    continue
                for without, each in zip(variants, scores, strict=True):
                    hits = probe("recall", text=qa["question"], without=without)[
                        "answer"
                    ]
                    each[-1].append(
                        len(evidence & {hit["ref"] for hit in hits}) / len(evidence)
                    )
    print("off: recall@10 on all conversations, the first two, the others")
    for without, each in zip(variants, scores, strict=True):
        parts = [
            [it for scored in part for it in scored]
            for part in (each, each[:2], each[2:])
        ]
        print(
            f"{without}:",
            *(f"{mean(part):.3f} ({len(part)})" for part in parts if part),
        )


def planted(binaries: Path, folder: Path, file: Path, off: list[str]) -> None:
    chance, facts = random.Random(1), read_facts(file)
    names = NAMES[: 200 // len(facts)]
    pairs = [(name, fact) for name in names for fact in facts]
    values = chance.sample(range(101, 999), len(pairs))
    notes = [
        (
            f"sample {name} {said.format(f'{value} {unit}')}",
            asked.format(f"sample {name}"),
        )
        for (name, (said, asked, unit)), value in zip(pairs, values, strict=True)
    ]
    chatter = [
        "looks clean today",
        "is noisy",
        "needs another look",
        "imaged well",
        "is mounted",
    ]
    routine = [
        f"sample {chance.choice(names)} {chance.choice(chatter)}" for _ in range(800)
    ]
    logs = chance.sample([note for note, _ in notes] + routine, 1000)
    runs = [f"bias {chance.randrange(200, 1500)} mV; log {log}" for log in logs]
    product = Product(binaries, folder / file.stem)
    if not product.folder.exists():
        product.command("say", "-", lines=runs)
        product.command("memory", "compress")
        product.command("memory", "sleep")
    with closing(Probe(product)) as probe:
        for without in [[], *([stage] for stage in off)]:
            missed = []
            for note, asked in notes:
                hits = probe("recall", text=asked, without=without)["answer"][:5]
                if not any(note in hit["text"] for hit in hits):
                    missed.append(f"  missed: {note} | {asked}")
            found = len(notes) - len(missed)
            print(f"off {without}: {found} of {len(notes)} in the top 5, word for word")
            if missed and not without:
                print(*missed, sep="\n")
        tokens = max(probe("context", text=it)["answer"] for _, it in notes[::10])
        print(f"the largest context for every tenth question: {tokens} tokens")


def short_notes(count: int) -> Iterator[dict[str, str]]:
    chance, start = random.Random(2), datetime(2020, 1, 1)
    facts = read_facts(DATA / "planted-first.txt")
    things = [
        "gold",
        "silver",
        "graphene",
        "silicon",
        "copper",
        "lead",
        "mica",
        "bismuth",
    ]
    for place in range(count):
        said, _, unit = chance.choice(facts)
        subject = f"{chance.choice(NAMES)} {chance.choice(things)}"
        text = f"{subject} {said.format(f'{chance.randrange(1, 999)} {unit}')}"
        at = start + timedelta(minutes=10 * place)
        yield {"thread": str(place // 20), "time": at.isoformat(), "text": text}


def scale(binaries: Path, folder: Path, count: int) -> None:
    os.environ.update(OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")
    np: Any = importlib.import_module("numpy")
    psutil: Any = importlib.import_module("psutil")

    products = [Product(binaries, folder / f"notes-{size}") for size in (1000, count)]
    for product, size in zip(products, (1000, count), strict=True):
        product.fill(short_notes(size))
    probes = [Probe(product) for product in products]
    facts = read_facts(DATA / "planted-first.txt")
    questions = [
        asked.format(f"{name} gold") for name in NAMES[:3] for _, asked, _ in facts
    ]

    def cpu_ms(probe: Probe, jobs: list[dict[str, Any]]) -> float:
        times = psutil.Process(probe.process.pid).cpu_times
        start = sum(times()[:2])
        for job in jobs:
            probe(**job)
        return float(sum(times()[:2]) - start) * 1e3 / len(jobs)

    def show(what: str, small: float, large: float) -> None:
        print(f"{what}: {small:.2f} at 1000 entries, {large:.2f} at {count}")

    def compare(what: str, jobs: list[dict[str, Any]]) -> None:
        """By the wall clock, since these wait for the disk."""
        rounds = [[probe(**job)["ms"] for probe in probes] for job in jobs]
        show(f"{what}, ms", *(median(times) for times in zip(*rounds, strict=True)))

    recalls = [{"job": "recall", "text": it, "without": []} for it in questions]
    show("first recall, CPU ms", *(cpu_ms(probe, recalls[:1]) for probe in probes))
    show("recall, CPU ms", *(cpu_ms(probe, recalls) for probe in probes))
    memories = (psutil.Process(probe.process.pid).memory_info() for probe in probes)
    show("resident MB", *(memory.rss / 2**20 for memory in memories))

    with closing(sqlite3.connect(products[1].folder / "journal.db")) as db:
        ids, blobs = zip(*db.execute("SELECT entry, vector FROM vectors"), strict=True)
    vectors = np.frombuffer(b"".join(blobs), "<i2").reshape(len(ids), -1) / np.float32(
        32767
    )
    queries = [probes[1]("embed", text=it)["answer"] for it in questions]
    ours = [probes[1]("nearest", vector=it) for it in queries]
    theirs, kept = [], []
    for query, found in zip(np.array(queries, np.float32), ours, strict=True):
        start = time.process_time()
        cosines = vectors @ query
        best = np.argpartition(cosines, -10)[-10:]
        theirs.append((time.process_time() - start) * 1e3)
        # Equal texts have equal vectors, and either of two such entries is as right as the other.
        bar = cosines[best].min() - 1e-6
        kept += [bool(cosines[ids.index(entry)] >= bar) for entry, _ in found["answer"]]
    ms = cpu_ms(probes[1], [{"job": "nearest", "vector": it} for it in queries] * 5)
    print(
        f"dense search: {ms:.2f} CPU ms, NumPy {mean(theirs):.2f}; kept {mean(kept):.3f}"
    )

    compare("opening", [{"job": "open"}] * 20)
    compare(
        "appending", [{"job": "append", "text": f"tip check {n}"} for n in range(100)]
    )
    for probe in probes:
        probe.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["locomo", "planted", "scale"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("file", type=Path, nargs="?", help="conversations or facts")
    parser.add_argument("--binaries", type=Path, default=Path("target/release"))
    parser.add_argument("--entries", type=int, default=200_000)
    parser.add_argument("--off", nargs="*", help="the stages to go without, in turn")
    args = parser.parse_args()
    if args.benchmark == "scale":
        scale(args.binaries, args.folder, args.entries)
    elif not args.file:
        parser.error(f"{args.benchmark} needs a file")
    elif args.benchmark == "planted":
        off = ["glossary", "reranking", "meaning"] if args.off is None else args.off
        planted(args.binaries, args.folder, args.file, off)
    else:
        locomo(args.binaries, args.folder, args.file, args.off)


if __name__ == "__main__":
    main()
