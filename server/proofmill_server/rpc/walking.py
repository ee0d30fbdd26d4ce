"""Finds the operands and the outputs of any request."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from proofmill.v1.common_pb2 import Operand, Output


def operands_in(request: Message) -> Iterator[Operand]:
    return (part for part in parts_of(request) if isinstance(part, Operand))


def parts_of(message: Message) -> Iterator[Any]:
    """Yields every Operand and Output in a message, at any depth."""
    for field, value in message.ListFields():
        for child in _messages_in(field, value):
            if isinstance(child, Operand | Output):
                yield child
            else:
                yield from parts_of(child)


def _messages_in(field: FieldDescriptor, value: Any) -> Iterable[Message]:
    """Gives the messages that a field holds. Those of a map come in the order of their keys."""
    if field.message_type is None:
        return ()
    if isinstance(value, Mapping):
        return [value[key] for key in sorted(value) if isinstance(value[key], Message)]
    messages: Iterable[Message] = value if field.is_repeated else [value]
    return messages
