"""Trains the judge of the sleep-time update: a LoRA on an entailment model. See docs/long-term-memory.md."""

import argparse
import math
import random
import re
import time
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from pairs import HERE, Pair, Pairs
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

BASE = "cross-encoder/nli-MiniLM2-L6-H768"
REVISION = "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"
LAYERS, HEADS, WIDTH = 6, 12, 768
START, PADDING, END = 0, 1, 2
STEM_LETTERS = 4
BIAS = "classifier.out_proj.bias"
SEGMENTS = "embeddings.token_type_embeddings.weight"
RANK = 12
BATCH = 16
ADAPTED = r"(encoder\.layer\..*(query|key|value|dense)|classifier\..*)\.weight"


class Judge:
    """RoBERTa, written out so that the last layer works on the first piece alone."""

    def __init__(self, start: Path | None) -> None:
        def fetch(name: str) -> str:
            return str(hf_hub_download(BASE, name, revision=REVISION))

        self.tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
        self.tokenizer.no_padding()
        self.base = {
            name.removeprefix("roberta."): tensor
            for name, tensor in load_file(fetch("model.safetensors")).items()
        }
        self.adapter: dict[str, Tensor] = {}
        for name, weight in self.base.items():
            if re.fullmatch(ADAPTED, name):
                outputs, inputs = weight.shape
                layer = name.removesuffix(".weight")
                self.adapter[f"{layer}.up"] = torch.zeros(outputs, RANK)
                self.adapter[f"{layer}.down"] = torch.randn(RANK, inputs) / inputs**0.5
        self.adapter[SEGMENTS] = self.base[SEGMENTS].repeat(4, 1)
        self.adapter[BIAS] = self.base[BIAS].clone()
        if start:
            self.adapter |= {name: it.float() for name, it in load_file(start).items()}

    def linear(self, name: str, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2)
        bias = self.adapter.get(f"{name}.bias", self.base[f"{name}.bias"])
        y = torch.addmm(bias, rows, self.base[f"{name}.weight"].T)
        if f"{name}.up" in self.adapter:
            thin = rows @ self.adapter[f"{name}.down"].T
            y.addmm_(thin, self.adapter[f"{name}.up"].T)
        return y.unflatten(0, x.shape[:-1])

    def norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = (
            self.base[f"{name}.LayerNorm.{it}"] for it in ("weight", "bias")
        )
        return functional.layer_norm(x, (WIDTH,), weight, bias)

    def pieces(self, pair: Pair) -> Tensor:
        """A row for each piece: its id and its segment, as `models::encoders::Judge` makes them."""
        older, newer = (self.words(text) for text in pair[:2])
        rows = [(START, 0)]
        for own, other, segment in [(newer, older, 0), (older, newer, 2)]:
            stems = {stem for _, stem in other}
            rows += [(piece, segment + (stem in stems)) for piece, stem in own]
            rows += [(END, segment)] * (1 if segment else 2)
        return torch.tensor(rows)

    def words(self, text: str) -> list[tuple[int, str]]:
        """Each piece, with the first letters of its word or all of its number."""
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        spans = (encoding.word_to_chars(word) for word in encoding.word_ids)
        words = (text[start:end].strip().lower() for start, end in spans)
        stems = (it.rstrip("s")[:STEM_LETTERS] if it.isalpha() else it for it in words)
        return list(zip(encoding.ids, stems, strict=True))

    def odds(self, pairs: list[Pair]) -> Tensor:
        ids, segments = torch.nn.utils.rnn.pad_sequence(
            [self.pieces(pair) for pair in pairs], True, PADDING
        ).unbind(2)
        x = self.base["embeddings.word_embeddings.weight"][ids]
        x += self.base["embeddings.position_embeddings.weight"][2 : 2 + ids.shape[1]]
        x = self.norm("embeddings", x + self.adapter[SEGMENTS][segments])
        for index in range(LAYERS):
            name = f"encoder.layer.{index}"
            kept = x[:, :1] if index == LAYERS - 1 else x
            query, key, value = (
                self.linear(f"{name}.attention.self.{part}", states)
                .unflatten(2, (HEADS, -1))
                .transpose(1, 2)
                for part, states in [("query", kept), ("key", x), ("value", x)]
            )
            context = functional.scaled_dot_product_attention(
                query, key, value, (ids != PADDING)[:, None, None]
            )
            merged = self.linear(
                f"{name}.attention.output.dense", context.transpose(1, 2).flatten(2)
            )
            x = self.norm(f"{name}.attention.output", kept + merged)
            wide = functional.gelu(self.linear(f"{name}.intermediate.dense", x))
            x = self.norm(
                f"{name}.output", x + self.linear(f"{name}.output.dense", wide)
            )
        pooled = self.linear("classifier.dense", x[:, 0]).tanh()
        logits = self.linear("classifier.out_proj", pooled)
        # What was "contradiction" becomes "replaces".
        return logits[:, 0] - logits[:, 1:].logsumexp(1)

    def batches(self, pairs: list[Pair]) -> list[list[Pair]]:
        """Shuffled batches, each of nearly one length."""
        ordered = sorted(pairs, key=lambda it: len(self.pieces(it)) + random.random())
        batches = [ordered[at : at + BATCH] for at in range(0, len(pairs), BATCH)]
        return random.sample(batches, len(batches))

    def scored(self, pairs: list[Pair]) -> list[tuple[float, Pair]]:
        with torch.no_grad():
            return [
                scored
                for batch in self.batches(pairs)
                for scored in zip(self.odds(batch).tolist(), batch, strict=True)
            ]


def train(judge: Judge, pairs: list[Pair], rate: float, out: Path) -> None:
    weights = [tensor.requires_grad_() for tensor in judge.adapter.values()]
    optimiser = torch.optim.AdamW(weights, rate, (0.9, 0.98), fused=True)
    plan = judge.batches(pairs)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 30, 1, 1.5 * (1 - step / len(plan)))
    )
    losses = []
    for step, batch in enumerate(plan, 1):
        labels = torch.tensor([0.99 if pair[2] else 0.005 for pair in batch])
        loss = functional.binary_cross_entropy_with_logits(judge.odds(batch), labels)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        losses.append(loss.item())
        if step % 50 == 0 or step == len(plan):
            save_file(
                {name: it.detach().half() for name, it in judge.adapter.items()}, out
            )
            mean, seconds = math.fsum(losses[-50:]) / 50, time.process_time()
            print(f"{step}/{len(plan)}  loss {mean:.3f}  {seconds:.0f} s", flush=True)


def report(scored: list[tuple[float, Pair]]) -> None:
    changes = [odds for odds, pair in scored if pair[2]]
    others = [odds for odds, pair in scored if not pair[2]]
    for least in range(-1, 5):
        found, wrong = (sum(odds > least for odds in it) for it in (changes, others))
        print(
            f"odds > {least}: {found}/{len(changes)} found, {wrong}/{len(others)} wrong"
        )


def benchmark_sentences() -> set[str]:
    files = (HERE.parents[1] / "benches/data").glob("facts-*.txt")
    text = "\n".join(file.read_text("utf-8") for file in files)
    return {letters(sentence) for sentence in re.split(r" \| |\n", text)}


def letters(sentence: str) -> str:
    return re.sub(r"\W", "", sentence.lower())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the adapter's file")
    parser.add_argument("--start", type=Path, help="an adapter to go on from")
    parser.add_argument("--pairs", type=int, default=28_000)
    parser.add_argument("--rate", type=float, default=5e-4)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    random.seed(args.seed)
    torch.manual_seed(args.seed)
    judge, barred = Judge(args.start), benchmark_sentences()
    pairs = [
        pair
        for pair in Pairs(development=False).draw(args.pairs)
        if barred.isdisjoint(map(letters, pair[:2]))
    ]
    train(judge, pairs, args.rate, args.out)
    random.seed(0)
    report(judge.scored(list(Pairs(development=True).draw(600))))


if __name__ == "__main__":
    main()
