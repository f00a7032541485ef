"""Trains the embedded model's LoRA adapter on lessons from `training generate`."""

import argparse
import hashlib
import json
import math
import random
import time
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

IGNORED = -100
# Runs of tokens that the model is in turn given and taught to write.
Lesson = list[list[int]]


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


def batches(lessons: list[Lesson], size: int) -> list[list[Lesson]]:
    """Shuffled batches. Each joins a few lengths, which spares padding but still mixes topics."""
    shuffled = random.sample(lessons, len(lessons))
    result: list[list[Lesson]] = []
    for start in range(0, len(shuffled), 3 * size):
        pool = sorted(
            shuffled[start : start + 3 * size], key=lambda runs: sum(map(len, runs))
        )
        result += [pool[index : index + size] for index in range(0, len(pool), size)]
    random.shuffle(result)
    return result


def tensors(batch: list[Lesson]) -> tuple[Tensor, Tensor]:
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


def train(
    model: nn.Module, weights: list[nn.Parameter], plan: list[list[Lesson]], rate: float
) -> None:
    device = weights[0].device
    body, head = model.get_submodule("model"), model.get_submodule("lm_head")
    optimiser = torch.optim.AdamW(
        weights, lr=rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 40, 1 - step / len(plan))
    )
    started = time.monotonic()
    model.train()
    for step, batch in enumerate(plan):
        tokens, targets = (tensor.to(device) for tensor in tensors(batch))
        taught = targets != IGNORED
        with torch.autocast(device.type, dtype=torch.bfloat16):
            logits = head(body(tokens, use_cache=False).last_hidden_state[taught])
        loss = nn.functional.cross_entropy(logits.float(), targets[taught])
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 50 == 0:
            print(
                f"step {step}/{len(plan)}  loss {loss.item():.4f}  {time.monotonic() - started:.0f} s",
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
    model: nn.Module = AutoModelForCausalLM.from_pretrained(
        args.base or card["base"], revision=card["revision"], dtype=torch.bfloat16
    )
    weights = adapt(model, args.rank)
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    train(model, list(weights.values()), batches(lessons, args.batch), args.rate)

    path = args.out / "adapter.safetensors"
    save_file(
        {name: tensor.detach().half().cpu() for name, tensor in weights.items()}, path
    )
    card |= {
        "lessons": len(lessons),
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
    }
    (args.out / "adapter.json").write_text(
        json.dumps(card, indent=2) + "\n", encoding="utf-8"
    )


if __name__ == "__main__":
    main()
