"""Compares the driver's requests, byte for byte, with those of the vendor's client, nanonis-spm.

The driver works `tipwright sim` through a relay that keeps what it sends.

Usage: nanonis_requests.py TIPWRIGHT
"""

import faulthandler
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from inspect import signature
from tempfile import TemporaryDirectory
from threading import Thread
from typing import BinaryIO

import nanonis_spm
from nanonis_clients import ATTEMPTS, DEADLINE_S, LOOPBACK, simulator

PORTS = 3
HEADER_BYTES = 40
SCRIPT = """
bias 500 mV; setpoint 50 pA; gain p 4 pm i 200 nm/s
frame size 8 nm center 1 nm, 2 nm pixels 16 speed 20 nm/s; scan; move to 2 nm, -3 nm
with lockin on amplitude 0.125 V rms frequency 750 Hz: spectrum -500 mV to 500 mV points 41
zspectrum 0 pm to 100 pm points 11; safetip on threshold 2 nA; feedback off; feedback on
pulse 1 V; poke 100 pm; withdraw; coarse z+ 9 steps; approach
"""
# What the script comes to, as the vendor's client is told it.
ARGUMENTS: dict[str, tuple[object, ...]] = {
    "AutoApproach.OnOffSet": (1,),
    "Bias.Pulse": (1, 0.05, 1.0, 1, 2),
    "Bias.Set": (0.5,),
    "BiasSpectr.AdvPropsSet": (1, 1, 0, 2),
    "BiasSpectr.ChsSet": ([0, 86],),
    "BiasSpectr.LimitsSet": (-0.5, 0.5),
    "BiasSpectr.PropsSet": (0, 1, 2, 41, 0.0, 0, 2),
    "FolMe.XYPosGet": (0,),
    "FolMe.XYPosSet": (2e-9, -3e-9, 1),
    "LockIn.ModAmpGet": (1,),
    "LockIn.ModAmpSet": (1, 0.125 * 2**0.5),
    "LockIn.ModOnOffGet": (1,),
    "LockIn.ModOnOffSet": (1, 1),
    "LockIn.ModPhasFreqGet": (1,),
    "LockIn.ModPhasFreqSet": (1, 750.0),
    "LockIn.ModSignalGet": (1,),
    "Motor.StartMove": (4, 9, 0, 1),
    "SafeTip.OnOffSet": (1,),
    "SafeTip.PropsSet": (0, 0, 2e-9),
    "Scan.Action": (0, 0),
    "Scan.BufferSet": ([0, 30], 16, 16),
    "Scan.FrameDataGrab": (30, 1),
    "Scan.FrameSet": (1e-9, 2e-9, 8e-9, 8e-9, 0.0),
    "Scan.SpeedSet": (20e-9, 20e-9, 0.4, 0.4, 1, 1.0),
    "Scan.WaitEndOfScan": (100,),
    "ZCtrl.GainSet": (4e-12, 20e-6, 200e-9),
    "ZCtrl.OnOffSet": (0,),
    "ZCtrl.SetpntSet": (50e-12,),
    "ZCtrl.Withdraw": (0, 10_000),
    "ZSpectr.AdvPropsSet": (0.0, 0, 2, 1),
    "ZSpectr.PropsSet": (2, 11, 1, 0, 2, 0),
    "ZSpectr.RangeSet": (0.0, 100e-12),
}

Requests = defaultdict[str, set[bytes]]


def message(stream: BinaryIO) -> bytes:
    header = stream.read(HEADER_BYTES)
    return header + stream.read(int.from_bytes(header[32:36], "big"))


def relay(listener: socket.socket, port: int, sent: Requests) -> None:
    with (
        suppress(ConnectionError),
        listener.accept()[0] as driver,
        socket.create_connection((LOOPBACK, port)) as controller,
    ):
        requests, replies = driver.makefile("rb"), controller.makefile("rb")
        while request := message(requests):
            sent[request[:32].rstrip(b"\0").decode()].add(request)
            controller.sendall(request)
            driver.sendall(message(replies))


@contextmanager
def row_of_ports() -> Iterator[list[socket.socket]]:
    for _ in range(ATTEMPTS):
        with ExitStack() as stack:
            row = [stack.enter_context(socket.create_server((LOOPBACK, 0)))]
            try:
                for offset in range(1, PORTS):
                    address = (LOOPBACK, row[0].getsockname()[1] + offset)
                    row.append(stack.enter_context(socket.create_server(address)))
            except OSError:
                continue
            yield row
            return
    raise SystemExit("no row of free ports")


def drivers_requests(program: str) -> Requests:
    sent: Requests = defaultdict(set)
    with (
        simulator(program) as port,
        row_of_ports() as row,
        TemporaryDirectory() as folder,
    ):
        for offset, listener in enumerate(row):
            Thread(
                target=relay, args=(listener, port + offset, sent), daemon=True
            ).start()
        address = f"nanonis://{LOOPBACK}:{row[0].getsockname()[1]}"
        command = [
            program,
            "--data",
            folder,
            "--instrument",
            address,
            "--yes",
            "do",
            SCRIPT,
        ]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stdout + run.stderr
    return sent


class Sent(Exception):
    """Ends a call of the vendor's client, with the bytes that it meant to send."""


class Recorder:
    """Stands in for its socket."""

    def send(self, request: bytes) -> None:
        raise Sent(bytes(request))

    sendall = send

    def settimeout(self, _: float) -> None:
        pass


def main(program: str) -> None:
    faulthandler.dump_traceback_later(DEADLINE_S, exit=True)
    sent, vendor = drivers_requests(program), nanonis_spm.Nanonis(Recorder())
    problems = [f"{name} was not sent" for name in ARGUMENTS if name not in sent]
    compared = set()
    for name, ours in sent.items():
        call = getattr(vendor, name.replace(".", "_"), None)
        if call is None or (name not in ARGUMENTS and signature(call).parameters):
            continue
        try:
            call(*ARGUMENTS.get(name, ()))
        except Sent as theirs:
            compared.add(name)
            if theirs.args[0] not in ours:
                ours_hex = [request[32:].hex() for request in ours]
                problems.append(
                    f"{name}: {theirs.args[0][32:].hex()} is not among {ours_hex}"
                )
    assert not problems and compared >= ARGUMENTS.keys(), "\n".join(problems)
    print(f"{len(compared)} requests are the vendor client's, byte for byte")
    print("not compared:", ", ".join(sorted(sent.keys() - compared)))


if __name__ == "__main__":
    main(sys.argv[1])
