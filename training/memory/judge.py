"""Trains the judge of the sleep-time update: a LoRA on an entailment model. See docs/long-term-memory.md."""

import argparse
import random
from pathlib import Path

import torch
from encoder import Encoder, batches, begin, benchmark_sentences, letters
from pairs import Pair, Pairs
from torch import Tensor
from torch.nn import functional

BASE = "cross-encoder/nli-deberta-v3-base"
REVISION = "6c749ce3425cd33b46d187e45b92bbf96ee12ec7"
RANK = 8
BATCH = 16


class Judge(Encoder):
    """A DeBERTa, which knows how far apart two pieces are and not where they stand."""

    def __init__(self, start: Path | None) -> None:
        super().__init__(BASE, REVISION, RANK, start)
        self.offsets = self.norm("encoder", self.base["encoder.rel_embeddings.weight"])

    def embed(self, ids: Tensor) -> Tensor:
        return self.base["embeddings.word_embeddings.weight"][ids]

    def attend(self, name: str, x: Tensor, mask: Tensor) -> Tensor:
        length, middle = x.shape[1], len(self.offsets) // 2
        offsets = self.offsets[middle - length : middle + length]
        query, key, value, offset_query, offset_key = (
            self.heads(f"{name}.{part}_proj", states)
            for part, states in [
                *((part, x) for part in ("query", "key", "value")),
                *((part, offsets) for part in ("query", "key")),
            ]
        )
        places = torch.arange(length)
        apart = (places[:, None] - places + length).expand(*query.shape[:2], -1, -1)
        scores = (
            query @ key.mT
            + torch.einsum("bhid,hod->bhio", query, offset_key).gather(3, apart)
            + torch.einsum("bhjd,hod->bhoj", key, offset_query).gather(2, apart)
        ) / (3 * query.shape[-1]) ** 0.5
        return scores.masked_fill(~mask, -torch.inf).softmax(3) @ value

    def pieces(self, pair: Pair) -> list[int]:
        return list(self.tokenizer.encode(pair[1], pair[0]).ids)

    def odds(self, pairs: list[Pair]) -> Tensor:
        first = self.states([self.pieces(it) for it in pairs], first_only=True)[:, 0]
        pooled = functional.gelu(self.linear("pooler.dense", first))
        logits = self.linear("classifier", pooled)
        # What was "contradiction" becomes "replaces".
        return logits[:, 0] - logits[:, 1:].logsumexp(1)

    def loss(self, pairs: list[Pair]) -> Tensor:
        labels = torch.tensor([0.99 if pair[2] else 0.005 for pair in pairs])
        return functional.binary_cross_entropy_with_logits(self.odds(pairs), labels)

    def batches(self, pairs: list[Pair]) -> list[list[Pair]]:
        return batches(pairs, BATCH, lambda pair: len(self.pieces(pair)))

    def scored(self, pairs: list[Pair]) -> list[tuple[float, Pair]]:
        with torch.no_grad():
            return [
                scored
                for batch in self.batches(pairs)
                for scored in zip(self.odds(batch).tolist(), batch, strict=True)
            ]


def report(scored: list[tuple[float, Pair]]) -> None:
    changes = [odds for odds, pair in scored if pair[2]]
    others = [odds for odds, pair in scored if not pair[2]]
    for least in range(-1, 5):
        found, wrong = (sum(odds > least for odds in it) for it in (changes, others))
        print(
            f"odds > {least}: {found}/{len(changes)} found, {wrong}/{len(others)} wrong"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=60_000)
    args = begin(parser, rate=5e-4)
    judge, barred = Judge(args.start), benchmark_sentences("facts-*.txt")
    pairs = [
        pair
        for pair in Pairs(development=False).draw(args.pairs)
        if barred.isdisjoint(map(letters, pair[:2]))
    ]
    judge.train(judge.batches(pairs), judge.loss, args.rate, args.out)
    random.seed(0)
    report(judge.scored(list(Pairs(development=True).draw(600))))


if __name__ == "__main__":
    main()
