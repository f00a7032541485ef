"""Combines the tables in `statements` into labelled pairs of an older and a newer statement."""

import random
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

TABLES = Path(__file__).with_name("statements")
# An older statement, a newer one, and whether the newer replaces the older.
Pair = tuple[str, str, bool]
NEAR_CASES = 100


def read(name: str) -> str:
    return re.sub(r"(?m)^# [^|\n]*\n|^#  .*\n", "", (TABLES / name).read_text("utf-8"))


def is_development(text: str) -> bool:
    return zlib.crc32(text.encode()) % 12 == 0


LISTS: dict[str, list[str]] = {
    name: options.split(" | ")
    for name, options in re.findall(
        r"(?m)^(\w+): (.*)$", read("frames.txt").replace("\n  ", " | ")
    )
}


def pick(name: str) -> str:
    return random.choice(LISTS[name])


def number(place: re.Match[str]) -> str:
    digit = random.randint(2, 9)
    if not re.fullmatch(r"[-+±]?# \D+", place.string):
        return str(random.choice([digit, digit, random.randint(10, 30)]))
    whole = [digit, digit * 10, digit * 50, random.randint(11, 99)]
    return str(random.choice([*whole, random.randint(1, 99) / 10]))


@dataclass
class Row:
    values: list[str]
    names: list[str]
    wordings: list[str]
    changes: list[str]

    @classmethod
    def parse(cls, line: str) -> "Row":
        values, *rest = line.split(" | ")
        return cls(
            values.split(", "),
            [text[1:] for text in rest if text[0] == "="],
            [text for text in rest if text[0] not in "=>"],
            [text[1:] for text in rest if text[0] == ">"],
        )

    def value(self, unlike: str = "") -> str:
        while True:
            value = random.choice(self.values)
            value = re.sub(r"\$([a-z]+)", lambda name: pick(name[1]), value)
            value = re.sub("#", number, value)
            if meaning(value) != meaning(unlike):
                return value

    def named(self, frames: str, value: str, old: str = "") -> str:
        return pick(frames).format(n=random.choice(self.names), v=value, old=old)

    def plain(self, value: str) -> str:
        if random.randrange(len(self.names) + len(self.wordings)) < len(self.names):
            return self.named("named", value)
        return random.choice(self.wordings).format(value)

    def news(self, value: str, old: str) -> str:
        chance = random.random()
        if self.changes and chance < 0.35:
            change = random.choice(self.changes).format(value)
            return change if chance < 0.2 else framed("event", change)
        if self.names and chance < 0.6:
            return self.named("named_change", value, old)
        if chance < 0.88:
            return framed("change", self.plain(value), old)
        return self.plain(value)

    def words(self) -> set[str]:
        return telling_words(" ".join(self.names + self.wordings))


def telling_words(text: str) -> set[str]:
    words = set(re.findall(r"[a-z]{3,}", text.lower())) - set(LISTS["common"])
    return {word[:5] for word in words}


def statements(case: list[str]) -> list[str]:
    """The older statement and those that replace it."""
    return [case[0]] + [newer[1:] for newer in case[1:] if newer[0] == "+"]


def meaning(value: str) -> str:
    return next((same for same in LISTS["alike"] if value in same.split("/")), value)


def framed(frames: str, clause: str, old: str = "") -> str:
    return pick(frames).format(s=clause, old=old)


def as_typed(text: str) -> str:
    """With the asides, omissions and slips of real notes, none of which bears on the label."""
    if random.random() < 0.1:
        text = framed("aside", text)
    if random.random() < 0.12:
        text = re.sub(r"\b[Tt]he ", "", text)
    if random.random() < 0.05 and (words := re.findall("[a-z]{6,}", text)):
        word = random.choice(words)
        place = random.randrange(2, len(word) - 1)
        text = text.replace(word, word[:place] + word[place + 1 :], 1)
    if random.random() < 0.1:
        return text.rstrip(".")
    return text[0].upper() + text[1:].rstrip(".") + "."


class Pairs:
    """No subject or written case of the development split is in the other."""

    def __init__(self, development: bool) -> None:
        def lines(text: str) -> list[str]:
            return [
                line
                for line in text.splitlines()
                if line and is_development(line) == development
            ]

        blocks = [lines(block) for block in read("facts.txt").split("\n\n")]
        self.blocks = [[Row.parse(line) for line in block] for block in blocks if block]
        self.facts = [row for block in self.blocks for row in block]
        # What an operator changes most often.
        self.common = [row for row in self.facts if {"sample", "tip"} & {*row.names}]
        self.common = self.common or [row for row in self.facts if row.names]
        self.measured = [Row.parse(line) for line in lines(read("measured.txt"))]
        self.general = [Row.parse(line) for line in read("things.txt").splitlines()]
        self.cases = [line.split(" | ") for line in lines(read("written.txt"))]
        self.case_words = [telling_words(" ".join(case[:3])) for case in self.cases]
        by_overlap: dict[tuple[int, bool], list[Pair]] = {}
        for older, *newers in self.cases:
            for sign, newer in ((it[0], it[1:]) for it in newers):
                overlap = min(len(telling_words(older) & telling_words(newer)), 3)
                pair = older, newer, sign == "+"
                by_overlap.setdefault((overlap, pair[2]), []).append(pair)
        self.by_overlap = by_overlap
        self.words = [(row, row.words()) for row in self.facts + self.measured]

    def draw(self, count: int) -> Iterator[Pair]:
        kinds: dict[Callable[[], Pair], int] = {
            self.change: 27,
            self.swap: 14,
            self.neighbour: 20,
            self.no_news: 11,
            self.qualified: 4,
            self.twin: 8,
            self.thing: 16,
            self.denial: 2,
            self.measurement: 14,
            self.stranger: 35,
            self.namesake: 14,
            self.written: 190,
        }
        for kind in random.choices(list(kinds), list(kinds.values()), k=count):
            older, newer, replaces = kind()
            bullet = "- " if random.random() < 0.06 else ""
            yield bullet + as_typed(older), bullet + as_typed(newer), replaces

    def fact(self) -> tuple[Row, str, str, str]:
        """A row, an old value, a statement of that, and a new value."""
        row = random.choice(self.common if random.random() < 0.2 else self.facts)
        old = row.value()
        is_news = random.random() < 0.12
        older = row.news(old, row.value(old)) if is_news else row.plain(old)
        return row, old, older, row.value(old)

    def change(self) -> Pair:
        row, old, older, new = self.fact()
        newer = row.news(new, old)
        if older.count(old) == 1 and random.random() < 0.08:
            newer = older.replace(old, new)
        # With no word in common the model could only guess, and should seldom be taught to.
        if telling_words(older) & telling_words(newer) or random.random() < 0.2:
            return older, newer, True
        return self.change()

    def swap(self) -> Pair:
        """The barest news of what an operator changes most often."""
        row = random.choice(self.common)
        old = row.value()
        older, newer = (
            f"the {row.names[0]} is {random.choice(['', '', 'now '])}{value}"
            for value in (old, row.value(old))
        )
        return older, newer, True

    def neighbour(self) -> Pair:
        """Another property of the thing, or the same of another thing."""
        row, _, older, _ = self.fact()
        block = next(block for block in self.blocks if row in block)
        own = row.words()
        siblings = [other for other in block if other is not row]
        rest = [(other, words) for other, words in self.words if other is not row]
        namesakes = [other for other, words in rest if words & own]
        same_unit = [other for other, _ in rest if other.values[0] == row.values[0]]
        pools = [pool for pool in [siblings, namesakes] * 2 + [same_unit] if pool]
        if not pools:
            return self.neighbour()
        other = random.choice(random.choice(pools))
        value = other.value()
        if other in self.measured or random.random() < 0.3:
            return older, other.plain(value), False
        return older, other.news(value, other.value(value)), False

    def written(self) -> Pair:
        """Writers reword a change and keep the words of a look-alike. Drawn as they come, their
        pairs would teach that the fewer words two statements share, the likelier a change is."""
        return random.choice(
            self.by_overlap[random.randint(1, 3), random.random() < 0.5]
        )

    def stranger(self) -> Pair:
        """News of another written case that shares a word, as a search for neighbours would find."""
        place = random.randrange(len(self.cases))
        older = random.choice(statements(self.cases[place]))
        # Cases far apart in the file may be of one subject.
        near = range(
            max(0, place - NEAR_CASES), min(place + NEAR_CASES, len(self.cases))
        )
        newers = [
            newer
            for other in near
            if 0 < len(self.case_words[other] & self.case_words[place]) < 4
            for newer in statements(self.cases[other])
            if other != place and telling_words(newer) & telling_words(older)
        ]
        return (older, random.choice(newers), False) if newers else self.stranger()

    def namesake(self) -> Pair:
        """Two samples that only a label, or a letter of their formulas, tells apart. Or one."""
        row, noun = random.choice(self.general), pick("specimen")
        names, form = random.choice([("namesakes", "{} {}"), ("labels", "{1} {0}")])
        first, second = random.sample(pick(names).split("/"), 2)
        old, is_same = row.value(), random.random() < 0.35
        older, newer = row.plain(old), row.news(row.value(old), old)
        if not is_same and random.random() < 0.3:
            older = newer = f"the THING {pick('state')}"
        older = older.replace("THING", form.format(first, noun))
        newer = newer.replace("THING", form.format(first if is_same else second, noun))
        if names == "labels":
            older, newer = (it.replace(f"the {noun}", noun) for it in (older, newer))
        return older, newer, is_same

    def no_news(self) -> Pair:
        """A plan, a guess, a condition, the past, or the same again."""
        row, old, older, new = self.fact()
        chance = random.random()
        if chance < 0.2:
            again = row.plain(random.choice(meaning(old).split("/")))
            return (
                older,
                framed("same", again if "/" not in old else row.plain(old)),
                False,
            )
        if chance < 0.27:
            return framed("condition", row.plain(old)), row.news(new, old), False
        if row.names and chance < 0.7:
            return older, row.named("named_unreal", new, old), False
        frames = random.choice(["unreal", "unreal", "condition"])
        return older, framed(frames, row.plain(new)), False

    def qualified(self) -> Pair:
        row, old, _, new = self.fact()
        first, second = random.sample(pick("scopes").split("/"), 2)
        is_same = random.random() < 0.35
        older, newer = row.plain(old), row.plain(new)
        newer = framed("change", newer, old) if random.random() < 0.5 else newer
        if random.random() < 0.15:
            return older, framed("elsewhere", newer), False
        scoped = [
            random.choice([f"{scope}, {text}", f"{text} {scope}"])
            for scope, text in [(first, older), (first if is_same else second, newer)]
        ]
        return scoped[0], scoped[1], is_same

    def thing(self) -> Pair:
        """Of one thing or two, the same property or another."""
        row, other = random.sample(self.general, 2)
        first, second = random.sample(LISTS["thing"], 2)
        old, chance = row.value(), random.random()
        if chance < 0.45:
            newer = row.news(row.value(old), old)
        elif chance < 0.6 or {row.values[0], other.values[0]} == {"$place", "$spot"}:
            newer = f"the THING {pick('remark')}"
        else:
            value = other.value()
            newer = other.news(value, other.value(value))
        older = row.plain(old)
        if 0.5 < chance < 0.55:
            older, newer = newer, row.news(old, row.value(old))
        return (
            older.replace("THING", first),
            newer.replace("THING", second if chance < 0.1 else first),
            0.1 <= chance < 0.45,
        )

    def twin(self) -> Pair:
        """One word tells two things of a kind apart."""
        row, old, older, new = self.fact()
        first, second = random.sample(pick("twins").split("/"), 2)
        is_same = random.random() < 0.3
        newer = row.news(new, old)
        shared = sorted(
            set.intersection(
                *(set(re.findall(r"the (\w+)", it)) for it in (older, newer))
            )
        )
        if not shared:
            return self.twin()
        noun = f"the {random.choice(shared)}"
        return (
            older.replace(noun, noun.replace("the", first, 1), 1),
            newer.replace(
                noun, noun.replace("the", first if is_same else second, 1), 1
            ),
            is_same,
        )

    def denial(self) -> Pair:
        row, old, older, new = self.fact()
        is_of_old = random.random() < 0.6
        newer = row.plain(old if is_of_old else new)
        if " is " not in newer:
            return self.denial()
        words = pick("ended") if is_of_old else "is not"
        return older, newer.replace(" is ", f" {words} ", 1), is_of_old

    def measurement(self) -> Pair:
        row = random.choice(self.measured)
        old = row.value()
        if random.random() < 0.25:
            first = row.plain(old)
            second = first.replace(old, row.value(old))
            return first, random.choice([second, framed("result", second)]), False
        first, second = (
            row.named("named_result", value, old)
            if row.names and random.random() < share
            else framed("result", row.plain(value))
            if random.random() < 2 * share
            else row.plain(value)
            for value, share in [(old, 0.1), (row.value(old), 0.4)]
        )
        return first, second, False
