"""Trains the embedded model's LoRA adapter on lessons from `training generate`."""

import argparse
import hashlib
import json
import math
import random
import time
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

IGNORED = -100
# Runs of tokens that the model is in turn given and taught to write.
Lesson = list[list[int]]
Batch = list[Lesson]
PARTS = 4


class Adapted(nn.Module):
    """A frozen linear layer plus a trained product of two thin matrices."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter(
            torch.randn(rank, frozen.in_features) / math.sqrt(frozen.in_features)
        )
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.frozen(x) + x @ self.down.T @ self.up.T
        return y


def adapt(model: nn.Module, rank: int) -> dict[str, nn.Parameter]:
    """Freezes the model, adapts each linear layer of its blocks, and returns what is to be trained."""
    model.requires_grad_(False)
    for name, layer in list(model.named_modules()):
        if isinstance(layer, nn.Linear) and ".layers." in name:
            model.set_submodule(name, Adapted(layer, rank))
    return {
        name: weights
        for name, weights in model.named_parameters()
        if weights.requires_grad
    }


def batches(lessons: list[Lesson], size: int) -> list[list[Batch]]:
    """Shuffled steps. Each joins batches of a few lengths, which spares padding but mixes topics."""
    shuffled = random.sample(lessons, len(lessons))
    shuffled.sort(key=lambda runs: sum(map(len, runs)))
    part = size // PARTS
    parts = [shuffled[start : start + part] for start in range(0, len(shuffled), part)]
    random.shuffle(parts)
    return [parts[start : start + PARTS] for start in range(0, len(parts), PARTS)]


def tensors(batch: Batch) -> tuple[Tensor, Tensor]:
    """The tokens, and the token to learn after each. Padding comes last, so it needs no mask."""
    tokens = [
        torch.tensor([token for run in runs for token in run][:-1]) for runs in batch
    ]
    targets = [
        torch.tensor(
            [
                token if index % 2 else IGNORED
                for index, run in enumerate(runs)
                for token in run
            ][1:]
        )
        for runs in batch
    ]
    pad = nn.utils.rnn.pad_sequence
    return pad(tokens, batch_first=True), pad(
        targets, batch_first=True, padding_value=IGNORED
    )


def predict(model: nn.Module, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """For each token that is taught: the logits before it, the token, and the number of its lesson."""
    body, head = model.get_submodule("model"), model.get_submodule("lm_head")
    device = next(head.parameters()).device
    tokens, targets = (tensor.to(device) for tensor in tensors(batch))
    taught = targets != IGNORED
    with torch.autocast("cuda", torch.bfloat16, enabled=device.type == "cuda"):
        logits = head(body(tokens, use_cache=False).last_hidden_state[taught])
    return logits.float(), targets[taught], taught.nonzero()[:, 0]


def count_known(model: nn.Module, lessons: list[Lesson]) -> int:
    """The lessons that the model would write whole, with no grammar to help it."""
    known = 0
    for parts in batches(lessons, 32):
        for batch in parts:
            with torch.no_grad():
                logits, targets, numbers = predict(model, batch)
            known += len(batch) - len(
                set(numbers[logits.argmax(1) != targets].tolist())
            )
    return known


def train(
    model: nn.Module, weights: list[nn.Parameter], plan: list[list[Batch]], rate: float
) -> None:
    optimiser = torch.optim.AdamW(
        weights, lr=rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 15, 1 - step / len(plan))
    )
    started = time.monotonic()
    model.train()
    for step, parts in enumerate(plan):
        loss = 0.0
        for batch in parts:
            logits, targets, _ = predict(model, batch)
            total = nn.functional.cross_entropy(logits, targets, reduction="sum")
            share = total / sum(map(len, parts))
            torch.autograd.backward(share)
            loss += share.item()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 10 == 0:
            print(
                f"step {step}/{len(plan)}  loss {loss:.3f}  {time.monotonic() - started:.0f} s",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", type=Path)
    parser.add_argument(
        "out", type=Path, help="the folder for adapter.safetensors and adapter.json"
    )
    parser.add_argument(
        "--base", help="a folder with the base model, in place of the hub"
    )
    parser.add_argument(
        "--resume", type=Path, help="a folder with an adapter to go on from"
    )
    parser.add_argument(
        "--hold-out", type=int, default=0, help="lessons to keep back and test on"
    )
    parser.add_argument("--rank", type=int, default=12)
    parser.add_argument("--batch", type=int, default=96)
    parser.add_argument("--rate", type=float, default=1e-3)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    random.seed(args.seed)
    torch.manual_seed(args.seed)
    card, *lessons = map(
        json.loads, args.lessons.read_text(encoding="utf-8").splitlines()
    )
    held, lessons = lessons[: args.hold_out], lessons[args.hold_out :]
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model: nn.Module = AutoModelForCausalLM.from_pretrained(
        args.base or card["base"], revision=card["revision"], dtype=torch.float32
    )
    weights = adapt(model, args.rank)
    earlier_lessons = 0
    if args.resume:
        model.load_state_dict(
            load_file(args.resume / "adapter.safetensors"), strict=False
        )
        earlier_card = (args.resume / "adapter.json").read_text(encoding="utf-8")
        earlier_lessons = json.loads(earlier_card)["lessons"]
    model.to(device)
    train(model, list(weights.values()), batches(lessons, args.batch), args.rate)
    if held:
        print(f"{count_known(model, held)} of {len(held)} held-out lessons are right")

    path = args.out / "adapter.safetensors"
    save_file(
        {name: tensor.detach().half().cpu() for name, tensor in weights.items()}, path
    )
    card |= {
        "lessons": earlier_lessons + len(lessons),
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
    }
    (args.out / "adapter.json").write_text(
        json.dumps(card, indent=2) + "\n", encoding="utf-8"
    )


if __name__ == "__main__":
    main()
