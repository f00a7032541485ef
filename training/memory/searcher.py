"""Trains recall's embedder on the field's notes and questions. See docs/recall.md."""

import argparse
import random
import re
from dataclasses import dataclass
from pathlib import Path

import torch
from encoder import Encoder, begin, benchmark_sentences, letters
from pairs import Pairs, statements
from torch import Tensor
from torch.nn import functional

BASE = "intfloat/e5-small-v2"
REVISION = "ffb93f3bd4047442299a41ebb6fa998a38507c52"
NOTES = Path(__file__).with_name("notes")
RANK = 16
SHARPNESS = 20
# What a step holds. Of its facts, the twins come a second time about another subject.
FACTS, TWINS, STATEMENTS, EVERYDAY = 72, 8, 12, 8
TEXTS_AT_ONCE = 36
# For each unit of squared distance by which an everyday text leaves its published vector.
RESTRAINT = 30
SAMPLES = """sample Oak, sample Elm, sample Fern, sample Otter, sample Vega, sample Basil, sample K7, sample 12,
sample B, the gold crystal, the silver film, the NbSe2 flake, the graphite, the silicon wafer, Au(111), Cu(100),
FeSe, device D3, chip 41, the new sample, the lead islands, the mica, stack Lyra, the MoS2, the sample, it"""
INSTRUMENTS = "the LT-STM, the AFM, the Createc, system 2, the mK microscope, the Cypher, the old rig"

# A question and the passage that answers it, each with the prefix that the model expects.
Lesson = tuple[str, str]


def lesson(question: str, passage: str) -> Lesson:
    return f"query: {question}", f"passage: {passage}"


@dataclass
class Fact:
    """With `@` for its subject and `#` for a number."""

    notes: list[str]
    questions: list[str]
    subjects: list[str]

    def about(self, subject: str) -> Lesson:
        note, question = random.choice(self.notes), random.choice(self.questions)
        if random.random() < 0.15 or len(self.questions) < 2:
            # People also search with a few words of a note.
            words = random.choice(self.notes).split()
            question = " ".join(
                it for it in words if "@" in it or it != "#" and random.random() < 0.8
            )
        note = re.sub("#", lambda _: str(random.randint(2, 999)), note)
        return lesson(question.replace("@", subject), note.replace("@", subject))


def lines(file: Path) -> list[list[str]]:
    return [line.split(" | ") for line in file.read_text("utf-8").splitlines()]


def facts() -> list[Fact]:
    barred = benchmark_sentences("planted-*.txt")
    return [
        Fact(said.split(" / "), kept, re.split(r",\s", subjects))
        for file in sorted(NOTES.glob("*.txt"))
        for subjects in [INSTRUMENTS if file.stem == "instrument" else SAMPLES]
        for said, *asked in lines(file)
        if (kept := [it for it in asked if letters(it) not in barred])
    ]


class Searcher(Encoder):
    def __init__(self, start: Path | None = None) -> None:
        super().__init__(BASE, REVISION, RANK, start)
        del self.adapter["pooler.dense.up"], self.adapter["pooler.dense.down"]

    def vectors(self, texts: list[str]) -> Tensor:
        """Texts of one length go through together, which spares padding."""
        pieces = [it.ids for it in self.tokenizer.encode_batch(texts)]
        order = torch.tensor([len(it) for it in pieces]).argsort()
        sums = [
            self.states([pieces[place] for place in part]).sum(1)
            for part in order.split(TEXTS_AT_ONCE)
        ]
        return functional.normalize(torch.cat(sums))[order.argsort()]


class Course:
    def __init__(self, searcher: Searcher) -> None:
        self.searcher, self.facts = searcher, facts()
        barred = benchmark_sentences("facts-*.txt")
        cases = map(statements, Pairs(development=False).cases)
        self.statements = [
            case
            for case in cases
            if len(case) > 1 and barred.isdisjoint(map(letters, case))
        ]
        everyday = lines(NOTES.with_name("everyday.txt"))
        self.everyday = [
            text for said, asked in everyday for text in lesson(asked, said)
        ]
        with torch.no_grad():
            self.published = Searcher().vectors(self.everyday)

    def lessons(self) -> list[Lesson]:
        """Most share their subject, so that only the fact tells them apart."""
        chosen, lessons = random.sample(self.facts, FACTS), []
        turn = random.randrange(1000)
        for offset, part in enumerate([chosen, chosen[:TWINS]]):
            lessons += [
                it.about(it.subjects[(turn + offset) % len(it.subjects)]) for it in part
            ]
        cases = random.sample(self.statements, STATEMENTS)
        return lessons + [lesson(*random.sample(case, 2)) for case in cases]

    def loss(self, lessons: list[Lesson]) -> Tensor:
        texts = [text for side in zip(*lessons, strict=True) for text in side]
        asked, noted = self.searcher.vectors(texts).split(len(lessons))
        # Like recall, it takes cosines from the mean of the passages.
        asked, noted = (
            functional.normalize(it - noted.mean(0)) for it in (asked, noted)
        )
        scores, own = SHARPNESS * asked @ noted.T, torch.arange(len(lessons))
        missed = sum(functional.cross_entropy(it, own) for it in (scores, scores.T)) / 2
        kept = random.sample(range(len(self.everyday)), EVERYDAY)
        everyday = self.searcher.vectors([self.everyday[it] for it in kept])
        strayed = (everyday - self.published[kept]).square().sum(1).mean()
        return RESTRAINT * strayed + missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1200)
    args = begin(parser, rate=2e-3)
    course = Course(Searcher(args.start))
    plan = [course.lessons() for _ in range(args.steps)]
    course.searcher.train(plan, course.loss, args.rate, args.out)


if __name__ == "__main__":
    main()
