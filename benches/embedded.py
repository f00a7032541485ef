"""Times the embedded model from request to plan, in turns with llama.cpp on the same weights and prompt.

llama.cpp gets no grammar: it runs every token either way, so a grammar could only slow it.
Only requests that both sides answer with the label are counted.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from pathlib import Path

import llama_cpp as llama
import numpy as np

END = 2
MOST_TOKENS = 120


class Peer:
    """Greedy decoding, with the first token's state kept between requests as Tipwright keeps it."""

    def __init__(self, weights: str, threads: int) -> None:
        llama.llama_backend_init()
        model = llama.llama_model_load_from_file(
            weights.encode(), llama.llama_model_default_params()
        )
        settings = llama.llama_context_default_params()
        settings.n_threads = settings.n_threads_batch = threads
        self.context = llama.llama_init_from_model(model, settings)
        self.words: int = llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(model))
        self.kept = 0

    def answer(self, prompt: list[int]) -> list[int]:
        llama.llama_memory_seq_rm(
            llama.llama_get_memory(self.context), 0, self.kept, -1
        )
        unseen, self.kept = prompt[self.kept :], 1
        written: list[int] = []
        while unseen != [END] and len(written) < MOST_TOKENS:
            tokens = (llama.llama_token * len(unseen))(*unseen)
            if llama.llama_decode(
                self.context, llama.llama_batch_get_one(tokens, len(unseen))
            ):
                raise RuntimeError("llama.cpp could not decode")
            scores = llama.llama_get_logits_ith(self.context, -1)
            unseen = [int(np.ctypeslib.as_array(scores, (self.words,)).argmax())]
            written += unseen
        return written


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("training", type=Path, help="the `training` program")
    parser.add_argument("cases", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()

    with subprocess.Popen(
        [args.training, "serve", args.cases],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"RAYON_NUM_THREADS": str(args.threads)},
        text=True,
    ) as ours:
        assert ours.stdin and ours.stdout
        loaded = json.loads(ours.stdout.readline())
        peer = Peer(loaded["weights"], args.threads)
        times_s: list[tuple[float, float]] = []
        asked = 0
        while asked < args.count:
            print(file=ours.stdin, flush=True)
            if not (line := ours.stdout.readline()):
                break
            case, asked = json.loads(line), asked + 1
            prompt, label = case["runs"]
            started = time.perf_counter()
            written = peer.answer(prompt)
            if case["is_right"] and written == label:
                times_s.append((case["time_s"], time.perf_counter() - started))
            # The peer's threads spin for a while before they sleep.
            time.sleep(0.05)

    ours_s, peer_s = (statistics.median(side) for side in zip(*times_s, strict=True))
    print(f"Loading: {loaded['load_s']:.2f} s")
    print(f"Median of {len(times_s)} of {asked} requests on {args.threads} threads:")
    print(
        f"  Tipwright {ours_s * 1e3:.0f} ms, llama.cpp {peer_s * 1e3:.0f} ms: {peer_s / ours_s:.2f}×"
    )


if __name__ == "__main__":
    main()
