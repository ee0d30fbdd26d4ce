"""The walks over a request handle every kind of field, also those that no request has yet."""

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, text_format
from google.protobuf.message_factory import GetMessageClass

from proofmill.v1.common_pb2 import Operand
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.limits import MAX_BATCH_ITEMS
from proofmill_server.rpc.api import METHODS
from proofmill_server.rpc.bounds import MAX_NUMBERS, require_bounded
from proofmill_server.rpc.outline import outline
from proofmill_server.scheduler.routing.inventory import inline_bytes, ranges_of

NUMBERS = ["double", "float", "fixed32", "fixed64", "sfixed32", "sfixed64", "uint64", "sint32", "bool"]


def _message_class():
    """A message with a list of each scalar type, maps, and a part that has a list."""
    operand = f'type: TYPE_MESSAGE type_name: ".{Operand.DESCRIPTOR.full_name}"'
    lists = {f"{kind}_list": f"type: TYPE_{kind.upper()}" for kind in [*NUMBERS, "bytes", "string"]}
    maps = {"operands": operand, "counts": "type: TYPE_UINT32", "parts": 'type: TYPE_MESSAGE type_name: "Part"'}
    lists |= {name: f'type: TYPE_MESSAGE type_name: "{name.title()}Entry"' for name in maps}
    fields = (
        f'field {{ name: "{name}" number: {number} label: LABEL_REPEATED {kind} }}'
        for number, (name, kind) in enumerate(lists.items(), 2)
    )
    entries = (
        f"""nested_type {{
            name: "{name.title()}Entry" options {{ map_entry: true }}
            field {{ name: "key" number: 1 label: LABEL_OPTIONAL type: TYPE_UINT32 }}
            field {{ name: "value" number: 2 label: LABEL_OPTIONAL {kind} }}
        }}"""
        for name, kind in maps.items()
    )
    text = f"""
        name: "walks.proto" package: "walks" syntax: "proto3" dependency: "{Operand.DESCRIPTOR.file.name}"
        message_type {{
            name: "Part"
            field {{ name: "numbers" number: 1 label: LABEL_REPEATED type: TYPE_UINT32 }}
            field {{ name: "operand" number: 2 label: LABEL_OPTIONAL {operand} }}
        }}
        message_type {{
            name: "Request"
            field {{ name: "part" number: 1 label: LABEL_OPTIONAL type: TYPE_MESSAGE type_name: "Part" }}
            {" ".join([*fields, *entries])}
        }}"""
    file = text_format.Parse(text, descriptor_pb2.FileDescriptorProto()).SerializeToString()
    return GetMessageClass(descriptor_pool.Default().AddSerializedFile(file).message_types_by_name["Request"])


Request = _message_class()


def serialized(**fields):
    return Request(**fields).SerializeToString()


def assert_limit(name, fullest, one_more):
    """Joining two serialised messages merges them."""
    require_bounded(fullest, Request.DESCRIPTOR)
    with pytest.raises(InvalidInput, match=f"{name} has .* entries") as caught:
        require_bounded(fullest + one_more, Request.DESCRIPTOR)
    assert caught.value.reason == "LIMIT_EXCEEDED"


@pytest.mark.parametrize("kind", NUMBERS)
def test_packed_numbers_are_counted_by_their_type(kind):
    name = f"{kind}_list"
    assert_limit(name, serialized(**{name: [True if kind == "bool" else 300] * 4096}) * 256, serialized(**{name: [1]}))


@pytest.mark.parametrize(("name", "entry"), [("bytes_list", b""), ("bytes_list", bytes(600)), ("string_list", "")])
def test_bytes_and_text_count_as_one_entry_each(name, entry):
    assert_limit(name, serialized(**{name: [entry] * MAX_BATCH_ITEMS}), serialized(**{name: [entry]}))


def test_a_map_is_a_list_of_entries():
    assert_limit("counts", serialized(counts=dict.fromkeys(range(1, 4097), 1)), serialized(counts={0: 1}))


def test_a_list_is_counted_over_all_pieces_of_its_message():
    assert_limit("numbers", serialized(part={"numbers": [1] * 4096}) * 256, serialized(part={"numbers": [1]}))


def test_each_value_of_a_map_has_its_own_count():
    full = {"numbers": [1] * MAX_NUMBERS}
    longer = {"numbers": [1] * (MAX_NUMBERS + 1)}
    assert_limit("numbers", serialized(parts={1: full, 2: full}), serialized(parts={3: longer}))


def test_operands_are_found_in_maps():
    operands = {2: {"vector": {"handle": "second"}}, 1: {"vector": {"handle": "first"}}, 3: {"data": b"abc"}}
    request = Request(operands=operands, counts={1: 2}, parts={1: {"operand": {"data": bytes(1 << 16)}}})
    assert [part.handle for part in ranges_of(request, "vector")] == ["first", "second"]
    assert inline_bytes(request) == 3 + (1 << 16)
    outlined = Request.FromString(outline(request.SerializeToString(), Request.DESCRIPTOR))
    assert [part.length for part in ranges_of(outlined, "buffer")] == [1 << 16]


def test_no_request_can_contain_itself():
    """The walks recurse with no limit of their own, so the contract has to bound their depth."""

    def visit(descriptor, outer):
        assert descriptor not in outer
        for field in descriptor.fields:
            if field.message_type:
                visit(field.message_type, [*outer, descriptor])

    for method in METHODS.values():
        visit(method.descriptor.input_type, [])
