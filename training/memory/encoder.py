"""A published encoder with a LoRA, written out so that it does only the work that training needs."""

import argparse
import math
import random
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

LAYERS, HEADS = 12, 12
PADDING = 0
ADAPTED = (
    r"(encoder\.layer\..*(query|key|value|proj|dense)|pooler\.dense|classifier)\.weight"
)
BENCHMARKS = Path(__file__).parents[2] / "benches/data"
Item = TypeVar("Item")


class Encoder:
    """A BERT, whose adapter `models::encoders::Tuning` merges into the published weights."""

    def __init__(self, repo: str, revision: str, rank: int, start: Path | None) -> None:
        def fetch(name: str) -> str:
            return str(hf_hub_download(repo, name, revision=revision))

        self.tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
        self.tokenizer.no_padding()
        self.base = {
            name.removeprefix("deberta."): tensor
            for name, tensor in load_file(fetch("model.safetensors")).items()
        }
        self.adapter: dict[str, Tensor] = {}
        for name, weight in self.base.items():
            if re.fullmatch(ADAPTED, name):
                outputs, inputs = weight.shape
                layer = name.removesuffix(".weight")
                self.adapter[f"{layer}.up"] = torch.zeros(outputs, rank)
                self.adapter[f"{layer}.down"] = torch.randn(rank, inputs) / inputs**0.5
                self.base[name] = weight.bfloat16()
        if start:
            self.adapter |= {name: it.float() for name, it in load_file(start).items()}

    def linear(self, name: str, x: Tensor) -> Tensor:
        """In bfloat16, which a CPU with AVX-512 multiplies several times as fast."""
        x = x.bfloat16()
        down, up = (self.adapter[f"{name}.{it}"].bfloat16() for it in ("down", "up"))
        y = functional.linear(x, self.base[f"{name}.weight"])
        return (y + x @ down.T @ up.T).float() + self.base[f"{name}.bias"]

    def norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = (
            self.base[f"{name}.LayerNorm.{it}"] for it in ("weight", "bias")
        )
        return functional.layer_norm(x, weight.shape, weight, bias, 1e-7)

    def heads(self, name: str, x: Tensor) -> Tensor:
        return self.linear(name, x).unflatten(-1, (HEADS, -1)).transpose(-2, -3)

    def embed(self, ids: Tensor) -> Tensor:
        x = self.base["embeddings.word_embeddings.weight"][ids]
        x += self.base["embeddings.position_embeddings.weight"][: ids.shape[1]]
        return x + self.base["embeddings.token_type_embeddings.weight"][0]

    def attend(self, name: str, x: Tensor, mask: Tensor) -> Tensor:
        query, key, value = (
            self.heads(f"{name}.{part}", x) for part in ("query", "key", "value")
        )
        return functional.scaled_dot_product_attention(query, key, value, mask)

    def states(self, sequences: list[list[int]], first_only: bool = False) -> Tensor:
        """The final state of each piece, and zeros for the padding."""
        ids = torch.nn.utils.rnn.pad_sequence(
            [torch.tensor(it) for it in sequences], True, PADDING
        )
        is_piece = ids != PADDING
        x = self.norm("embeddings", self.embed(ids))
        for index in range(LAYERS):
            name = f"encoder.layer.{index}"
            context = self.attend(f"{name}.attention.self", x, is_piece[:, None, None])
            context = context.transpose(1, 2).flatten(2)
            if first_only and index == LAYERS - 1:
                x, context = x[:, :1], context[:, :1]
            merged = self.linear(f"{name}.attention.output.dense", context)
            x = self.norm(f"{name}.attention.output", x + merged)
            wide = functional.gelu(self.linear(f"{name}.intermediate.dense", x))
            x = self.norm(
                f"{name}.output", x + self.linear(f"{name}.output.dense", wide)
            )
        return x * is_piece[:, : x.shape[1], None]

    def train(
        self,
        plan: list[Item],
        loss_of: Callable[[Item], Tensor],
        rate: float,
        out: Path,
    ) -> None:
        weights = [tensor.requires_grad_() for tensor in self.adapter.values()]
        optimiser = torch.optim.AdamW(weights, rate, (0.9, 0.98), fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser,
            lambda step: min((step + 1) / 30, 1, 1.5 * (1 - step / len(plan))),
        )
        losses = []
        for step, batch in enumerate(plan, 1):
            loss = loss_of(batch)
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            losses.append(loss.item())
            if step % 50 == 0 or step == len(plan):
                halves = {name: it.detach().half() for name, it in self.adapter.items()}
                save_file(halves, out)
                mean, seconds = math.fsum(losses[-50:]) / 50, time.process_time()
                print(
                    f"{step}/{len(plan)}  loss {mean:.3f}  {seconds:.0f} s", flush=True
                )


def begin(parser: argparse.ArgumentParser, rate: float) -> argparse.Namespace:
    """Reads the command line, with the options that all trainings share, and sets the seed."""
    parser.add_argument("out", type=Path, help="the adapter's file")
    parser.add_argument("--start", type=Path, help="an adapter to go on from")
    parser.add_argument("--rate", type=float, default=rate)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    random.seed(args.seed)
    torch.manual_seed(args.seed)
    return args


def batches(
    items: list[Item], size: int, length: Callable[[Item], int]
) -> list[list[Item]]:
    """Shuffled batches, each of nearly one length."""
    ordered = sorted(items, key=lambda it: length(it) + random.random())
    cut = [ordered[at : at + size] for at in range(0, len(items), size)]
    return random.sample(cut, len(cut))


def benchmark_sentences(files: str) -> set[str]:
    """As `letters` gives them. Training passes them over."""
    text = "\n".join(file.read_text("utf-8") for file in BENCHMARKS.glob(files))
    return {letters(sentence) for sentence in re.split(r" \| |\n", text)}


def letters(sentence: str) -> str:
    return re.sub(r"\W", "", sentence.lower())
