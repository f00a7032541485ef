"""Fits the layer that moves a question's embedding towards its answer's. See docs/recall.md."""

import argparse
import random
import re
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

BASE = "intfloat/e5-small-v2"
REVISION = "ffb93f3bd4047442299a41ebb6fa998a38507c52"
SUBJECTS = ["sample Oak", "sample K7", "the gold crystal"]
SHARPNESS = 15
STEPS = 60
# The layer counts for nothing at the first cosine with the usual question, and in full at the second.
STRANGE_COSINE, FAMILIAR_COSINE = 0.83, 0.87


def embed(texts: list[str]) -> Tensor:
    tokenizer = AutoTokenizer.from_pretrained(BASE, revision=REVISION)
    model = AutoModel.from_pretrained(BASE, revision=REVISION)
    vectors = []
    for start in range(0, len(texts), 32):
        batch = tokenizer(texts[start : start + 32], padding=True, return_tensors="pt")
        with torch.no_grad():
            states = model(**batch).last_hidden_state
        vectors.append((states * batch["attention_mask"][..., None]).sum(1))
    return functional.normalize(torch.cat(vectors))


def lessons() -> tuple[Tensor, Tensor, Tensor]:
    """Questions, notes, and which note answers which question."""
    lines = Path(__file__).with_name("notes.txt").read_text("utf-8").splitlines()
    rows = [line.split(" | ") for line in lines if not line.startswith("#")]
    questions: list[tuple[int, str]] = []
    notes: list[tuple[int, str]] = []
    cases = [(subject, row) for subject in SUBJECTS for row in rows]
    for case, (subject, (said, *asked)) in enumerate(cases):
        said = re.sub("#", lambda _: str(random.randint(2, 999)), said)
        notes += [(case, f"passage: {subject} {it}") for it in said.split(" / ")]
        questions += [(case, f"query: {it.replace('@', subject)}") for it in asked]
    of_question, of_note = (
        torch.tensor([case for case, _ in texts]) for texts in (questions, notes)
    )
    vectors = embed([text for _, text in questions + notes])
    answers = of_question[:, None] == of_note
    return vectors[: len(questions)], vectors[len(questions) :], answers


def fit(
    questions: Tensor, notes: Tensor, answers: Tensor, restraint: float
) -> dict[str, Tensor]:
    """Like recall, it takes cosines from the mean of the notes."""
    usual_question, usual_note = questions.mean(0), notes.mean(0)
    asked, noted = questions - usual_question, functional.normalize(notes - usual_note)
    same = torch.eye(notes.shape[1])
    change = torch.zeros_like(same, requires_grad=True)
    optimiser = torch.optim.Adam([change], 2e-3)
    for _ in range(STEPS):
        cosines = functional.normalize(asked @ (same + change).T) @ noted.T
        chances = (SHARPNESS * cosines).softmax(1)
        loss = -(chances * answers).sum(1).log().mean()
        optimiser.zero_grad()
        torch.autograd.backward(loss + restraint * change.square().sum())
        optimiser.step()
    weight = same + change.detach()
    weight *= asked.norm() / (asked @ weight.T).norm()
    span = FAMILIAR_COSINE - STRANGE_COSINE
    layers = {
        "question.weight": weight,
        "question.bias": usual_note - weight @ usual_question,
        "familiarity.weight": functional.normalize(usual_question[None]) / span,
        "familiarity.bias": torch.tensor([-STRANGE_COSINE / span]),
    }
    return {name: tensor.half() for name, tensor in layers.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the layer's file")
    parser.add_argument("--restraint", type=float, default=0.02)
    args = parser.parse_args()
    random.seed(1)
    save_file(fit(*lessons(), args.restraint), args.out)


if __name__ == "__main__":
    main()
