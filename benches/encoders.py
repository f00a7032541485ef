"""Compares our encoders with llmlingua and sentence-transformers, in speed and in results.

Both sides run on one thread and take turns at the same texts. Speed is by CPU time, so other
work on the machine matters little. See docs/benchmarks.md.
"""

import argparse
import importlib
import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

FILTER = "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
EMBEDDERS = {
    "e5_small": ("intfloat/e5-small-v2", "passage: "),
    "mini_lm": ("sentence-transformers/all-MiniLM-L6-v2", ""),
}
PRECISIONS = ("int8", "portable_int8")
RATE = 0.6

os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", RAYON_NUM_THREADS="1")
# By name, so that the type check needs none of the peers installed.
psutil: Any = importlib.import_module("psutil")
torch: Any = importlib.import_module("torch")
llmlingua: Any = importlib.import_module("llmlingua")
transformers: Any = importlib.import_module("sentence_transformers")

Word = tuple[str, float, bool]
"""A word, its score, and whether it is kept."""


class Side:
    """Runs batches of texts, and keeps the results and the CPU time."""

    def __init__(
        self,
        run: Callable[[list[str]], Any],
        clock: Callable[[], float] = time.process_time,
    ) -> None:
        self.run, self.clock = run, clock
        self.results: list[Any] = []
        self.seconds: list[float] = []

    def measure(self, texts: list[str]) -> None:
        start = self.clock()
        self.results.extend(self.run(texts))
        self.seconds.append(self.clock() - start)


def ours(binary: Path, model: str, precision: str, **job: object) -> Side:
    pipe = subprocess.PIPE
    child = psutil.Popen([binary, model, precision], stdin=pipe, stdout=pipe, text=True)

    def run(texts: list[str]) -> Any:
        print(json.dumps({**job, "texts": texts}), file=child.stdin, flush=True)
        return json.loads(child.stdout.readline())

    return Side(run, lambda: float(sum(child.cpu_times()[:2])))


def race(title: str, sides: dict[str, Side], batches: Sequence[list[str]]) -> None:
    """Prints each side's speed as a multiple of the first side's."""
    for side in sides.values():
        side.run(["Warm up."])
    for batch in batches:
        for side in sides.values():
            side.measure(batch)
    count = sum(map(len, batches))
    peer = sum(next(iter(sides.values())).seconds)
    print(f"\n{title}: {count} texts")
    for name, side in sides.items():
        seconds = sum(side.seconds)
        print(
            f"  {name:24}{1000 * seconds / count:9.2f} ms a text{peer / seconds:8.2f}x"
        )


def package_filter(dtype: Any) -> Side:
    compressor = llmlingua.PromptCompressor(FILTER, "cpu", use_llmlingua2=True)
    compressor.model.to(dtype)
    # NumPy, which gets the logits next, has no bf16.
    compressor.model.classifier.register_forward_hook(lambda _, __, out: out.float())
    # The package returns no scores, so note them as they pass.
    scores: list[float] = []
    method = "_PromptCompressor__token_prob_to_word_prob"
    word_scores = getattr(compressor, method)

    def noting(*args: object, **options: object) -> Any:
        result = word_scores(*args, **options)
        scores.extend(map(float, result))
        return result

    setattr(compressor, method, noting)

    def compress(text: str) -> list[Word]:
        scores.clear()
        result = compressor.compress_prompt(text, rate=RATE, return_word_label=True)
        labelled = result["fn_labeled_original_prompt"].split("\t\t|\t\t")
        pairs = zip(labelled, scores, strict=True)
        return [(word[:-2], score, word[-1] == "1") for word, score in pairs]

    return Side(lambda texts: [compress(text) for text in texts])


def filter_agreement(sides: dict[str, Side]) -> None:
    expected, *others = (
        [w for text in s.results for w in text] for s in sides.values()
    )
    for name, words in zip(list(sides)[1:], others, strict=True):
        pairs = list(zip(expected, words, strict=True))
        if any(a[0] != b[0] for a, b in pairs):
            raise ValueError(f"{name} split the text into other words")
        errors = [abs(a[1] - b[1]) for a, b in pairs]
        same = sum(a[2] == b[2] for a, b in pairs) / len(pairs)
        print(
            f"  {name:24}{same:8.2%} of {len(pairs)} decisions; score error "
            f"mean {sum(errors) / len(errors):.1e}, worst {max(errors):.1e}"
        )


def bench_filter(binary: Path, sessions: list[list[str]], rounds: int) -> None:
    def sides(peer: str, dtype: Any, *precisions: str) -> dict[str, Side]:
        mine = {
            precision: ours(binary, "e5_small", precision, job="filter", rate=RATE)
            for precision in precisions
        }
        return {peer: package_filter(dtype), **mine}

    documents = [[" ".join(session)] for session in sessions[:rounds]]
    messages = [session[:3] for session in sessions[:rounds]]
    pieces = llmlingua.prompt_compressor.AutoTokenizer.from_pretrained(FILTER)
    texts = (" ".join(first + second) for first, second in pairwise(sessions[:rounds]))
    chunks = [[text[: pieces(text).token_to_chars(510).end]] for text in texts]
    for title, runners, batches in (
        (
            "whole sessions",
            sides("llmlingua", torch.float32, *PRECISIONS, "f32"),
            documents,
        ),
        ("single messages", sides("llmlingua", torch.float32, *PRECISIONS), messages),
        ("512 pieces", sides("llmlingua", torch.float32, *PRECISIONS), chunks[:5]),
        ("512 pieces", sides("llmlingua bf16", torch.bfloat16, "int8"), chunks[:1]),
    ):
        race(f"Filter, {title}", runners, batches)
        filter_agreement(runners)


def bench_embedders(binary: Path, sessions: list[list[str]], rounds: int) -> None:
    turns = [turn for session in sessions for turn in session]
    batches = [turns[index * 128 :][:128] for index in range(rounds // 2)]
    for model, (repo, prefix) in EMBEDDERS.items():
        peer = transformers.SentenceTransformer(repo, device="cpu")

        def encode(texts: list[str], peer: Any = peer, prefix: str = prefix) -> Any:
            return peer.encode([prefix + text for text in texts]).tolist()

        mine = {p: ours(binary, model, p, job="embed") for p in PRECISIONS}
        reference = Side(encode)
        race(repo, {"sentence-transformers": reference, **mine}, batches)
        for name, side in mine.items():
            vectors = torch.tensor(reference.results), torch.tensor(side.results)
            cosines = torch.cosine_similarity(*vectors)
            print(
                f"  {name:24}cosine mean {cosines.mean():.4f}, least {cosines.min():.4f}"
            )


def bench_reranker(
    binary: Path, sessions: list[list[str]], query: str, rounds: int
) -> None:
    peer = transformers.CrossEncoder(RERANKER, device="cpu")
    turns = [turn for session in sessions for turn in session]
    reference = Side(lambda texts: peer.predict([(query, t) for t in texts]).tolist())
    mine = {
        p: ours(binary, "e5_small", p, job="rerank", query=query) for p in PRECISIONS
    }
    batches = [turns[index * 40 :][:40] for index in range(rounds)]
    race(RERANKER, {"sentence-transformers": reference, **mine}, batches)
    for name, side in mine.items():
        errors = (torch.tensor(reference.results) - torch.tensor(side.results)).abs()
        print(
            f"  {name:24}logit error mean {errors.mean():.3f}, worst {errors.max():.3f}"
        )


def bench_start(binary: Path) -> None:
    print("\nA new process's first result, with the files in the page cache")
    for job in ("embed", "rerank", "filter"):
        side = ours(binary, "e5_small", "int8", job=job, query="bias", rate=RATE)
        side.run(["What bias did we use?"])
        print(f"  {job:24}{1000 * side.clock():6.0f} ms")


def main() -> None:
    parts = ("filter", "embed", "rerank", "start")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "locomo", type=Path, help="conversations in LoCoMo's JSON format"
    )
    parser.add_argument(
        "--binary", type=Path, help="the built example; default: build it"
    )
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--rounds", type=int, default=10)
    args = parser.parse_args()
    binary = args.binary or build()
    conversations = json.loads(args.locomo.read_text(encoding="utf-8"))
    sessions = [
        [turn["text"] for turn in turns]
        for conversation in conversations
        for key, turns in conversation["conversation"].items()
        if re.fullmatch(r"session_\d+", key)
    ]
    spread = sessions[:: max(1, len(sessions) // args.rounds)]
    if "filter" in args.only:
        bench_filter(binary, spread, args.rounds)
    if "embed" in args.only:
        bench_embedders(binary, sessions, args.rounds)
    if "rerank" in args.only:
        query = conversations[0]["qa"][0]["question"]
        bench_reranker(binary, sessions, query, args.rounds)
    if "start" in args.only:
        bench_start(binary)


def build() -> Path:
    command = "cargo build --release -p models --example encoders --message-format json"
    messages = subprocess.check_output(
        command.split(), cwd=Path(__file__).parent, text=True
    )
    paths = (json.loads(line).get("executable") for line in messages.splitlines())
    return Path(next(filter(None, paths)))


if __name__ == "__main__":
    main()
