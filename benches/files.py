"""Reading and levelling a .sxm: Tipwright against nanonispy with NumPy, in CPU time.

    pip install nanonispy numpy psutil
    cargo build --release -p data --example files
    python benches/files.py target/release/examples/files [FILE.sxm ...]

Without files it makes its own. It fails if Tipwright is less than twice as fast as the
faster peer on any.
"""

import argparse
import importlib
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# nanonispy 1.1.0 uses two aliases that NumPy has dropped.
vars(np).update(float=float, int=int)
nanonispy = importlib.import_module("nanonispy")
psutil = importlib.import_module("psutil")

ROUNDS = 5
# Some systems count another process's CPU time in steps of 10 ms.
BATCH_S = 0.25
TARGET = 2.0


def make_scan(folder: Path, side: int) -> Path:
    """Tilted, noisy ground, with Z and Current in both directions."""
    y, x = np.mgrid[:side, :side]
    noise = np.random.default_rng(0).normal(0, 2e-12, (4, side, side))
    header = (
        f":NANONIS_VERSION:\n2\n:ACQ_TIME:\n256\n:SCAN_PIXELS:\n{side} {side}\n:SCAN_TIME:\n1 1\n"
        ":SCAN_RANGE:\n5E-8 5E-8\n:SCAN_OFFSET:\n0 0\n:SCAN_DIR:\ndown\n:BIAS:\n1\n:DATA_INFO:\n"
        "\tChannel\tName\tUnit\tDirection\tCalibration\tOffset\n"
        "\t0\tZ\tm\tboth\t1\t0\n\t1\tCurrent\tA\tboth\t1\t0\n\n:SCANIT_END:\n\n\n\x1a\x04"
    )
    path = folder / f"{side}x{side}.sxm"
    planes = (1e-12 * x - 2e-12 * y + noise).astype(">f4")
    path.write_bytes(header.encode() + planes.tobytes())
    return path


def read_and_level(path: Path) -> NDArray[np.float64]:
    """The peer, with a least-squares plane as NumPy users fit it."""
    z = nanonispy.read.Scan(str(path)).signals["Z"]["forward"]
    y, x = np.indices(z.shape)
    basis = np.column_stack([x.ravel(), y.ravel(), np.ones(z.size)])
    plane = basis @ np.linalg.lstsq(basis, z.ravel(), rcond=None)[0]
    return np.asarray(z - plane.reshape(z.shape))


def read_and_level_tuned(path: Path) -> NDArray[np.float32]:
    """The same plane in closed form, which holds only if every pixel was measured."""
    z = nanonispy.read.Scan(str(path)).signals["Z"]["forward"].astype(np.float32)
    y, x = (np.arange(n, dtype=np.float32) - (n - 1) / 2 for n in z.shape)
    rows, columns = z.mean(axis=1), z.mean(axis=0)
    z -= x * (columns @ x / (x @ x))
    z -= (y * (rows @ y / (y @ y)) + rows.mean())[:, None]
    return np.asarray(z)


class Ours:
    """The example program, kept running so that its start is not timed."""

    def __init__(self, program: Path) -> None:
        pipe = subprocess.PIPE
        self.child = subprocess.Popen([program], stdin=pipe, stdout=pipe, text=True)
        self.process = psutil.Process(self.child.pid)

    def roughness_m(self, path: Path, repeats: int) -> float:
        assert self.child.stdin and self.child.stdout
        print(repeats, path, file=self.child.stdin, flush=True)
        return float(self.child.stdout.readline())

    def cpu_s(self) -> float:
        return float(sum(self.process.cpu_times()[:2]))


def cpu_ms(ours: Ours, path: Path) -> list[float]:
    """Medians for ours, the peer and the tuned peer, which take turns."""
    samples: list[list[float]] = [[], [], []]
    for _ in range(ROUNDS):
        start, count = ours.cpu_s(), 0
        while ours.cpu_s() - start < BATCH_S:
            ours.roughness_m(path, 50)
            count += 50
        samples[0].append((ours.cpu_s() - start) / count)
        for times, peer in zip(
            samples[1:], [read_and_level, read_and_level_tuned], strict=True
        ):
            # This thread's time alone, so that BLAS threads that spin do not count against it.
            start, count = time.thread_time(), 0
            while time.thread_time() - start < BATCH_S:
                peer(path)
                count += 1
            times.append((time.thread_time() - start) / count)
    return [1e3 * statistics.median(times) for times in samples]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    args = parser.parse_args()
    ours, ratios = Ours(args.program), []
    with tempfile.TemporaryDirectory() as folder:
        for path in args.files or [
            make_scan(Path(folder), side) for side in (256, 512, 1024)
        ]:
            own, peer, tuned = cpu_ms(ours, path)
            ratios.append(min(peer, tuned) / own)
            print(
                f"{path.name}: ours {own:.2f} ms, peer {peer:.2f} ms ({peer / own:.1f}x), "
                f"tuned peer {tuned:.2f} ms ({tuned / own:.1f}x); rms "
                f"{1e12 * ours.roughness_m(path, 1):.2f} pm against "
                f"{1e12 * read_and_level(path).std():.2f} pm"
            )
    return int(min(ratios) < TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
