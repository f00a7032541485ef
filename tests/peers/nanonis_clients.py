"""Drives `tipwright sim` with two outside Nanonis clients: nanonisTCP and nanonis-spm.

Usage: nanonis_clients.py TIPWRIGHT
"""

import faulthandler
import json
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import nanonis_spm
import numpy as np
from nanonisTCP import nanonisTCP
from nanonisTCP.Bias import Bias
from nanonisTCP.BiasSpectr import BiasSpectr
from nanonisTCP.Current import Current
from nanonisTCP.FolMe import FolMe
from nanonisTCP.LockIn import LockIn
from nanonisTCP.SafeTip import SafeTip
from nanonisTCP.Scan import Scan
from nanonisTCP.Signals import Signals
from nanonisTCP.ZController import ZController
from numpy.typing import ArrayLike

LOOPBACK = "127.0.0.1"
ATTEMPTS = 5
# Both clients spin for ever on a socket that closes.
DEADLINE_S = 120
CURRENT, Z, LOCK_IN = "Current (A)", "Z (m)", "LI Demod 1 X (A)"


@contextmanager
def simulator(program: str) -> Iterator[int]:
    """Yields its first port. It needs a row of them, of which one may be taken."""
    for _ in range(ATTEMPTS):
        with socket.create_server((LOOPBACK, 0)) as probe:
            port: int = probe.getsockname()[1]
        command = [program, "--json", "sim", "--port", str(port), "--speed", "max"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                if any(json.loads(line)["simulated"] for line in server.stdout or []):
                    yield port
                    return
            finally:
                server.terminate()
    raise SystemExit("the simulator did not start")


def near(value: ArrayLike, expected: ArrayLike, share: float = 1e-6) -> None:
    np.testing.assert_allclose(np.asarray(value), np.asarray(expected), rtol=share)


def check_image(heights_m: ArrayLike, currents_a: ArrayLike) -> None:
    assert np.shape(heights_m) == (32, 48)
    assert 1e-12 < np.ptp(heights_m) < 2e-9
    near(np.median(np.asarray(currents_a)), 50e-12, 0.05)


def check_spectrum(rows: dict[str, ArrayLike]) -> None:
    bias_v, current_a = np.asarray(rows["Bias calc (V)"]), np.asarray(rows[CURRENT])
    np.testing.assert_allclose(bias_v, np.linspace(-0.5, 0.5, 41), atol=1e-7)
    near(current_a[-1], 50e-12, 0.1)
    # The lock-in gives the slope times the rms of a 10 mV peak.
    slope_s = (current_a[-1] - current_a[0]) / (bias_v[-1] - bias_v[0])
    near(np.mean(np.asarray(rows[LOCK_IN])), slope_s * 0.01 / np.sqrt(2), 0.1)


def with_nanonis_tcp(port: int) -> None:
    link = nanonisTCP(LOOPBACK, port, version=13520)
    bias, loop, scan = Bias(link), ZController(link), Scan(link)
    lock_in, safe_tip, sweep = LockIn(link), SafeTip(link), BiasSpectr(link)
    names = Signals(link).NamesGet()
    current, z, in_phase = map(names.index, (CURRENT, Z, LOCK_IN))

    loop.SetpntSet(50e-12)
    bias.Set(0.5)
    loop.GainSet(4e-12, 20e-6)
    FolMe(link).XYPosSet(2e-9, -3e-9, Wait_end_of_move=True)
    safe_tip.PropsSet(0, 1, 2e-9)
    safe_tip.OnOffSet(1)
    near([bias.Get(), loop.SetpntGet()], [0.5, 50e-12])
    near(loop.GainGet(), [4e-12, 20e-6, 200e-9])
    near(FolMe(link).XYPosGet(1), [2e-9, -3e-9])
    near(Current(link).Get(), 50e-12, 0.1)
    assert loop.OnOffGet() and safe_tip.OnOffGet()

    scan.FrameSet(1e-9, 2e-9, 12e-9, 8e-9, 30)
    scan.BufferSet([current, z], 48, 32)
    scan.SpeedSet(fwd_speed=20e-9, bwd_speed=20e-9)
    near(scan.FrameGet(), [1e-9, 2e-9, 12e-9, 8e-9, 30])
    scan.Action("start", "down")
    assert not scan.WaitEndOfScan(60_000)[0]
    name, heights_m, direction = scan.FrameDataGrab(z, 1)
    assert (name, direction) == (Z, "down")
    check_image(heights_m, scan.FrameDataGrab(current, 0)[1])

    lock_in.ModAmpSet(1, 0.01)
    lock_in.ModPhasFreqSet(1, 750.0)
    lock_in.ModOnOffSet(1, 1)
    near([lock_in.ModAmpGet(1), lock_in.ModPhasFreqGet(1)], [0.01, 750.0])
    sweep.Open()
    sweep.ChsSet([current, in_phase])
    sweep.LimitsSet(-0.5, 0.5)
    sweep.PropsSet(num_sweeps=2, num_points=41)
    assert sweep.PropsGet()["num_sweeps"] == 2
    check_spectrum(sweep.Start(1)["data_dict"])
    link.close_connection()


def with_nanonis_spm(port: int) -> None:
    with socket.create_connection((LOOPBACK, port)) as link:
        nanonis = nanonis_spm.Nanonis(link)

        def call(command: str, *arguments: object) -> list[ArrayLike]:
            error, _, values = getattr(nanonis, command)(*arguments)
            assert not error, f"{command}: {error}"
            return list(values)

        def titles(value: ArrayLike) -> list[str]:
            return [str(title) for title in np.asarray(value)]

        names = titles(call("Signals_NamesGet")[2])
        current, z, in_phase = map(names.index, (CURRENT, Z, LOCK_IN))

        call("ZCtrl_SetpntSet", 50e-12)
        call("Bias_Set", 0.5)
        call("ZCtrl_GainSet", 4e-12, 20e-6, 200e-9)
        call("FolMe_XYPosSet", 2e-9, -3e-9, 1)
        call("SafeTip_OnOffSet", 1)
        near(call("Bias_Get")[0], 0.5)
        near(call("ZCtrl_SetpntGet")[0], 50e-12)
        near(call("ZCtrl_GainGet")[2], 200e-9)
        near(call("FolMe_XYPosGet", 1)[1], -3e-9)
        near(call("Signals_ValGet", current, 1)[0], 50e-12, 0.1)
        assert call("SafeTip_OnOffGet") == [1] and call("ZCtrl_StatusGet") == [2]

        call("Scan_FrameSet", 1e-9, 2e-9, 12e-9, 8e-9, 30)
        call("Scan_BufferSet", [current, z], 48, 32)
        call("Scan_Action", 0, 0)
        assert call("Scan_WaitEndOfScan", 60_000)[0] == 0
        heights_m = call("Scan_FrameDataGrab", z, 1)[4]
        check_image(heights_m, call("Scan_FrameDataGrab", current, 0)[4])

        call("LockIn_ModAmpSet", 1, 0.01)
        call("LockIn_ModOnOffSet", 1, 1)
        call("BiasSpectr_Open")
        call("BiasSpectr_ChsSet", [current, in_phase])
        call("BiasSpectr_LimitsSet", -0.5, 0.5)
        call("BiasSpectr_PropsSet", 0, 2, 0, 41, 0.0, 0, 2)
        sweep = call("BiasSpectr_Start", 1, "")
        check_spectrum(dict(zip(titles(sweep[2]), np.asarray(sweep[5]), strict=True)))

        call("ZSpectr_Open")
        call("ZSpectr_RangeSet", 0.0, 100e-12)
        call("ZSpectr_PropsSet", 2, 11, 1, 0, 2, 0)
        call("ZSpectr_AdvPropsSet", 0.0, 0, 2, 1)
        offsets_m, currents_a = np.asarray(call("ZSpectr_Start", 1, "")[5])
        near(offsets_m[-1], 100e-12)
        assert 6 < currents_a[0] / currents_a[-1] < 13


def main(program: str) -> None:
    faulthandler.dump_traceback_later(DEADLINE_S, exit=True)
    for client in (with_nanonis_tcp, with_nanonis_spm):
        with simulator(program) as port:
            client(port)
    print("nanonisTCP and nanonis-spm set, scan and sweep the simulator")


if __name__ == "__main__":
    main(sys.argv[1])
