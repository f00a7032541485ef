"""Reads and sets the simulated Lake Shore 336 with the vendor's own package.

Usage: lakeshore_336.py TIPWRIGHT
"""

import json
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lakeshore import InstrumentException, Model336

PROFILE = "lakeshore-336"
ATTEMPTS = 5


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
        return port


@contextmanager
def simulated_336(program: str) -> Iterator[str]:
    """Yields its address. The simulator needs a row of ports, of which one may be taken."""
    for _ in range(ATTEMPTS):
        command = [program, "--json", "sim", "--port", str(free_port()), "--devices"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                for served in map(json.loads, server.stdout or []):
                    if served.get("profile") == PROFILE:
                        yield served["address"]
                        return
            finally:
                server.terminate()
    raise SystemExit("the simulator did not start")


def our_readings(program: str, address: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as data:
        command = [
            program,
            "--data",
            data,
            "--json",
            "devices",
            "test",
            PROFILE,
            address,
        ]
        done = subprocess.run(command, capture_output=True, check=True, text=True)
    return {
        reading["name"]: reading["value"]
        for reading in json.loads(done.stdout)["readings"]
    }


def main(program: str) -> None:
    with simulated_336(program) as address:
        port = int(address.rpartition(":")[2])
        controller = Model336(ip_address="127.0.0.1", tcp_port=port)
        assert controller.model_number == "MODEL336"
        assert abs(controller.get_kelvin_reading("A") - 4.2) < 0.01
        assert abs(controller.get_all_kelvin_reading()[1] - 77.4) < 0.01
        assert not controller.get_input_reading_status("A").invalid_reading
        assert controller.get_input_reading_status("C").invalid_reading

        # The shipped profile's checks rest on these two fields.
        assert (
            controller.get_input_sensor("A").units == controller.InputSensorUnits.KELVIN
        )
        assert (
            controller.get_heater_output_mode(1)["channel"]
            == controller.InputChannel.CHANNEL_A
        )

        controller.set_control_setpoint(1, 5.7)
        controller.set_heater_range(1, controller.HeaterRange.LOW)
        assert controller.get_control_setpoint(1) == 5.7
        assert controller.get_heater_range(1) == controller.HeaterRange.LOW
        assert (
            controller.get_heater_output(1)
            == our_readings(program, address)["heater-output"]
            > 0
        )
        controller.all_heaters_off()
        assert controller.get_heater_output(1) == 0

        try:
            controller.command("RANGE 1,9")
        except InstrumentException as error:
            assert "Execution Error" in str(error)
        else:
            raise AssertionError("a range that does not exist was taken")
    print("lakeshore reads and sets the simulated 336")


if __name__ == "__main__":
    main(sys.argv[1])
