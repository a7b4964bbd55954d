"""Ports legacy/words.py in the working folder, through the server that its argument names."""

import asyncio
import os
import re
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

PORT = Path("port/src/lib.rs")
TOOLS = ["plan", "status", "brief", "check", "show", "try", "suggest"]


class Agent:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.steps: list[str | None] = []

    async def note(self, done: float, total: float | None, message: str | None) -> None:
        self.steps.append(message)

    async def ask(self, tool: str, says: str, fails: bool = False, **arguments: object) -> str:
        result = await self.client.call_tool(tool, arguments, progress_callback=self.note)
        [content] = result.content
        assert isinstance(content, TextContent)
        assert result.is_error == fails and says in content.text, content.text
        assert len(content.text.encode()) < 7500, content.text
        return content.text

    async def port(self) -> None:
        await self.ask("plan", "# Plan: port words to Rust", path="legacy/words.py")
        await self.ask("check", "call `check` with `python` and `rust`", fails=True)
        await self.ask("check", "no public function `size`", python="legacy", rust="port")
        assert "Building" in self.steps, self.steps
        config = Path("pyrity.toml").read_text()
        await self.ask("status", "port:words")
        await self.ask("brief", "pub fn size(text: &str) -> i64", module="words")
        await self.ask("try", "Python  1", call="words.size('é')")

        PORT.write_text("pub fn size(text: &str) -> usize { text.len( }")
        await self.ask("check", "the port does not compile", only=["words"])
        PORT.write_text("pub fn size(text: &str) -> usize { text.len() }")
        answer = await self.ask("check", "PART ONLY (words.size)", only="words.size")
        [finding, *_] = re.findall(r"pyrity show (\w+)", answer)
        await self.ask("show", "#[test]", finding=finding)
        await self.ask("suggest", "Nothing to suggest")

        PORT.write_text("pub fn size(text: &str) -> usize { text.chars().count() }")
        assert "mended" in await self.ask("check", "The gate passed.")
        await self.ask("status", "4 of 4 steps done")
        assert Path("pyrity.toml").read_text() == config

    async def err(self) -> None:
        await self.ask("suggest", "no argument `write`", fails=True, write=True)
        await self.ask("brief", "needs the argument `module`", fails=True)
        await self.ask("brief", "takes text, not 3", fails=True, module=3)
        await self.ask("check", "`--no-hunt` matches no module", fails=True, only=["--no-hunt"])
        await self.ask("show", "`--help` matches no module", fails=True, finding="--help")
        await self.ask("status", "there is no page 2", fails=True, page=2)

    async def read_a_long_answer(self) -> None:
        lines = [f"# Line {number} of the source, {'é' * 40}" for number in range(150)]
        Path("legacy/long.py").write_text("\n".join([*lines, "def one() -> int: return 1\n"]))
        pages = [await self.ask("brief", '"page": 2', module="long")]
        while "[Page " in pages[-1]:
            pages.append(await self.ask("brief", "# Line", module="long", page=len(pages) + 1))
        assert re.findall("# Line .*", "\n".join(pages)) == lines
        Path("legacy/long.py").unlink()


async def main() -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    server = StdioServerParameters(command=sys.argv[1], args=["mcp"], env=environment)
    async with Client(server) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == TOOLS
        agent = Agent(client)
        await agent.port()
        await agent.err()
        await agent.read_a_long_answer()
    # A client that still begins with `initialize`.
    async with Client(server, mode="legacy") as client:
        await Agent(client).ask("status", "steps done")


asyncio.run(main())
