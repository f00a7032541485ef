"""Reads the files that Tipwright writes with two outside readers: nanonispy and gsffile.

Usage: file_readers.py TIPWRIGHT
"""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

import gsffile
import numpy as np
from numpy.testing import assert_allclose

# nanonispy 1.1.0 uses two aliases that NumPy has dropped.
vars(np).update(float=float, int=int)
nanonispy = importlib.import_module("nanonispy")

SCRIPT = """
sample Au(111); tip "PtIr 3"
frame size 12 nm center 1 nm, -2 nm angle 30 deg pixels 32 speed 20 nm/s
bias -500 mV; setpoint 50 pA
with lockin on amplitude 10 mV rms frequency 973 Hz: {
    scan
    spectrum -200 mV to 200 mV points 21 at 2 nm, 3 nm stabilize 200 mV, 80 pA sweeps 2
}
zspectrum 0 pm to 100 pm points 11
"""


def check_image(path: Path, exported: Path) -> None:
    scan = nanonispy.read.Scan(str(path))
    header, heights_m = scan.header, scan.signals["Z"]
    assert_allclose(header["scan_range"], [12e-9, 12e-9], rtol=1e-6)
    assert_allclose(header["scan_offset"], [1e-9, -2e-9], rtol=1e-6)
    assert (header["bias"], float(header["scan_angle"])) == (-0.5, 30)
    assert (header["tipwright>run"], header["tipwright>tip"]) == ("1", "PtIr 3")
    assert header["lock-in>lock-in status"] == "ON"
    assert list(scan.signals) == ["Z", "Current", "LI_Demod_1_X"]
    assert_allclose(np.median(scan.signals["Current"]["forward"]), -50e-12, rtol=0.05)
    # The format keeps backward rows as the tip travelled, so they are mirrored.
    forward, backward = heights_m["forward"], heights_m["backward"]
    assert np.std(forward - backward[:, ::-1]) < np.std(forward - backward)

    values, metadata = gsffile.read_gsf(exported)
    assert np.array_equal(values, forward)
    assert_allclose([metadata["XReal"], metadata["YReal"]], 12e-9, rtol=1e-6)
    assert (metadata["XYUnits"], metadata["ZUnits"]) == ("m", "m")


def check_spectra(of_bias: Path, of_z: Path) -> None:
    sweep = nanonispy.read.Spec(str(of_bias))
    assert_allclose(
        sweep.signals["Bias calc (V)"], np.linspace(-0.2, 0.2, 21), atol=1e-7
    )
    assert_allclose(sweep.signals["Current (A)"][-1], 80e-12, rtol=0.1)
    assert (sweep.signals["LI Demod 1 X (A)"] > 0).all()
    assert_allclose(float(sweep.header["Y (m)"]), 3e-9, rtol=1e-6)
    assert float(sweep.header["Tipwright>Stabilisation bias (V)"]) == 0.2
    assert sweep.header["Tipwright>Sample"] == "Au(111)"

    curve = nanonispy.read.Spec(str(of_z))
    assert curve.header["Experiment"] == "Z spectroscopy"
    assert_allclose(curve.signals["Z rel (m)"], np.linspace(0, 100e-12, 11), rtol=1e-5)


def main(program: str) -> None:
    with tempfile.TemporaryDirectory() as data:
        options = [
            "--data",
            data,
            "--model",
            "none",
            "--instrument",
            "sim:max",
            "--yes",
        ]

        def run(*arguments: str | Path) -> None:
            command = [program, *options, *map(str, arguments)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stdout + done.stderr

        run("do", SCRIPT)
        (image,) = Path(data).glob("scans/*.sxm")
        exported = Path(data) / "heights.gsf"
        run("inspect", image, "--export", exported)
        check_image(image, exported)
        check_spectra(*sorted(Path(data).glob("scans/*.dat")))
    print("nanonispy and gsffile read what Tipwright writes")


if __name__ == "__main__":
    main(sys.argv[1])
