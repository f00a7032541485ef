"""Grabbing a 512 x 512 frame from one simulator: Tipwright against two Python clients.

    pip install -r tests/peers/requirements.txt
    cargo build --release -p sim --example frame_grab
    python benches/frame_grab.py target/release/examples/frame_grab

It fails if Tipwright is less than twice as fast as the faster of them.
"""

import math
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing

import nanonis_spm
import numpy as np
from nanonisTCP import nanonisTCP
from nanonisTCP.Scan import Scan
from numpy.typing import NDArray

LOOPBACK = "127.0.0.1"
ROUNDS = 7
TARGET = 2.0
Z, FORWARD = 30, 1
# nanonisTCP's default of 200 bytes a read would slow it down further.
READ_BYTES = 1 << 21

# The seconds from the request to an array, and the sum of its values.
Timing = tuple[float, float]


def timed(grab: Callable[[], NDArray[np.float64]]) -> Timing:
    began = time.perf_counter()
    frame = grab()
    time_s = time.perf_counter() - began
    assert frame.shape == (512, 512)
    return time_s, float(frame.sum())


def by_nanonis_tcp(port: int) -> Timing:
    link = nanonisTCP(LOOPBACK, port, READ_BYTES, version=13520)
    with closing(link.s):
        return timed(lambda: Scan(link).FrameDataGrab(Z, FORWARD)[1])


def by_nanonis_spm(port: int) -> Timing:
    with socket.create_connection((LOOPBACK, port)) as link:
        nanonis = nanonis_spm.Nanonis(link)
        return timed(lambda: nanonis.Scan_FrameDataGrab(Z, FORWARD)[2][4])


def main(program: str) -> None:
    pipe = subprocess.PIPE
    with subprocess.Popen([program], stdin=pipe, stdout=pipe, text=True) as ours:
        assert ours.stdin and ours.stdout
        port = int(ours.stdout.readline())
        rounds = []
        for _ in range(ROUNDS):
            print(file=ours.stdin, flush=True)
            time_s, total = map(float, ours.stdout.readline().split())
            peers = [by_nanonis_tcp(port), by_nanonis_spm(port)]
            assert all(math.isclose(it, total, rel_tol=1e-9) for _, it in peers)
            rounds.append([time_s, *(peer_s for peer_s, _ in peers)])
    medians_s = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median_s in zip(
        ["Tipwright", "nanonisTCP", "nanonis-spm"], medians_s, strict=True
    ):
        print(f"{name:12} {median_s * 1e3:8.1f} ms")
    ratio = min(medians_s[1:]) / medians_s[0]
    print(f"{ratio:.0f} times as fast as the faster client")
    sys.exit(ratio < TARGET)


if __name__ == "__main__":
    main(sys.argv[1])
