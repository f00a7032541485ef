"""Drives `tipwright mcp` with the official MCP client.

Usage: mcp_client.py TIPWRIGHT
"""

import asyncio
import base64
import json
import subprocess
import sys
import tempfile
from typing import Any

from mcp import Client, StdioServerParameters


class Desk:
    """The program and a data folder of its own."""

    def __init__(self, program: str, data: str) -> None:
        self.program = program
        self.options = ["--data", data, "--model", "none", "--instrument", "sim:max"]

    def lines(self, *arguments: str) -> list[dict[str, Any]]:
        command = [self.program, *self.options, "--json", *arguments]
        done = subprocess.run(command, capture_output=True, check=True, text=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def server(self, *flags: str) -> StdioServerParameters:
        arguments = [*self.options, "mcp", *flags]
        return StdioServerParameters(command=self.program, args=arguments)

    async def last_run_becomes(self, status: str) -> None:
        async with asyncio.timeout(60):
            while (await asyncio.to_thread(self.lines, "runs"))[-1]["status"] != status:
                await asyncio.sleep(0.05)


async def expect(
    client: Client, tool: str, arguments: dict[str, str], words: str, *, fails: bool
) -> list[Any]:
    result = await client.call_tool(tool, arguments)
    content: list[Any] = result.content
    assert words in content[0].text and result.is_error == fails, result
    return content


async def tool_names(client: Client) -> list[str]:
    return [tool.name for tool in (await client.list_tools()).tools]


async def read_beside_a_writer(desk: Desk) -> None:
    async with Client(desk.server(), mode="legacy") as reader:
        assert await tool_names(reader) == ["inspect", "history", "recall"]
        await expect(reader, "act", {"script": "bias 1 V"}, "read-only", fails=True)
        await expect(reader, "history", {"runs": "rules"}, "3 V", fails=False)
        await expect(reader, "inspect", {"what": "readings"}, "2 V", fails=False)
        scan = await expect(reader, "inspect", {"what": "scan"}, "run 1", fails=False)
        assert base64.b64decode(scan[1].data).startswith(b"\x89PNG")


async def act_through_the_gate(desk: Desk) -> None:
    async with Client(desk.server("--allow-act")) as writer:
        assert (await tool_names(writer))[:2] == ["act", "propose_rule"]
        for script, words, fails in [
            ("bias 2 V; frame pixels 32; scan", "done, simulated", False),
            ("bias 4 V", "refused", True),
            ("pulse 2 V", "own approval", True),
        ]:
            await expect(writer, "act", {"script": script}, words, fails=fails)
        await read_beside_a_writer(desk)

        waiting = asyncio.create_task(writer.call_tool("act", {"script": "wait 600 s"}))
        await desk.last_run_becomes("running")
        waiting.cancel()
        await desk.last_run_becomes("stopped")

        rule = {"rule": "forbid poke"}
        await expect(writer, "propose_rule", rule, "Proposed", fails=True)
    assert [rule["state"] for rule in desk.lines("rules")] == ["pinned", "proposed"]


def main() -> None:
    with tempfile.TemporaryDirectory() as data:
        desk = Desk(sys.argv[1], data)
        desk.lines("rules", "add", "limit |bias| <= 3 V")
        asyncio.run(act_through_the_gate(desk))
    print("The official MCP client is served.")


if __name__ == "__main__":
    main()
