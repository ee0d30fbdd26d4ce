"""The graph of a backend that has none of its own."""

from collections.abc import Sequence

from proofmill_kernels.devices.protocol import Command, Stream


class CommandList:
    """A graph that queues its commands one by one."""

    def __init__(self, commands: Sequence[Command]) -> None:
        self._commands = commands

    def launch(self, stream: Stream) -> None:
        for command in self._commands:
            command(stream)

    def close(self) -> None:
        self._commands = ()
