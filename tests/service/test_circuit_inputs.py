"""input.json is read as snarkjs reads it, or refused where snarkjs would fail or round."""

import json

import pytest

from proofmill_kernels.errors import InvalidInput
from proofmill_server.witness.inputs import read_inputs
from tests.circuits import SPELLINGS
from tests.reference.fields import MODULI

R = MODULI["bn254.fr"]


def values(text):
    inputs = read_inputs(text if isinstance(text, bytes) else text.encode(), R)
    return {k: [int.from_bytes(v[i : i + 32], "little") for i in range(0, len(v), 32)] for k, v in inputs.items()}


def refusal(text):
    with pytest.raises(InvalidInput) as caught:
        values(text)
    return caught.value.reason, str(caught.value)


@pytest.mark.parametrize(("leaf", "value"), SPELLINGS.items())
def test_numbers(leaf, value):
    assert values(f'{{"a": {leaf}}}') == {"a": [value % R]}


@pytest.mark.parametrize(
    "leaf", ['"-0x1f"', '"1e3"', '"1.0"', '"1_0"', '"12n"', '"true"', '"١٢"', '"0x"', '"1 2"', "1.5", "null", "NaN"]
)
def test_what_is_no_integer_names_its_signal_and_is_not_quoted(leaf):
    reason, message = refusal(f'{{"secret": [0, {leaf}]}}')
    assert reason == "TYPE_MISMATCH"
    assert message.startswith("value 1 of the signal 'secret' is not an integer")
    assert leaf not in message


@pytest.mark.parametrize("leaf", ["9007199254740992", "-9007199254740993", "1e30", "1e999999999"])
def test_a_bare_number_that_javascript_would_round_is_refused(leaf):
    assert refusal(f'{{"a": {leaf}}}')[0] == "VALUE_OUT_OF_RANGE"


def test_a_fraction_that_javascript_would_round_is_refused():
    assert refusal('{"a": 1.00000000000000000001}')[0] == "TYPE_MISMATCH"


def test_arrays_are_flattened_whatever_their_shape_and_the_last_of_a_repeated_key_wins():
    assert values('{"a": 9, "m": [[1, [2]], 3, []], "a": [[4]]}') == {"a": [4], "m": [1, 2, 3]}


def test_objects_are_buses():
    assert values('{"p": {"x": 1, "y": [2, 3]}, "q": [[{"z": {"w": 4}}, {"z": [5]}]]}') == {
        "p.x": [1],
        "p.y": [2, 3],
        "q[0][0].z.w": [4],
        "q[0][1].z": [5],
    }


@pytest.mark.parametrize(
    "text",
    ['{"p": [1, 2], "p.x": 1}', '{"q[1].y": 1, "q": [1]}', '{"p": {"x": 1}, "p.x": 1}', '{"p.i": 1, "p.i.x": 1}'],
)
def test_a_bus_is_given_whole_or_by_field(text):
    assert refusal(text)[0] == "REPEATED_SIGNAL"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_text_as_windows_saves_it(encoding):
    assert values('{\r\n"a": "7"}\r\n'.encode(encoding)) == {"a": [7]}


@pytest.mark.parametrize(
    ("text", "reason", "saying"),
    [
        ('{"a": 1,}', "MALFORMED_FILE", "line 1 column"),
        ("", "MALFORMED_FILE", "not JSON"),
        (b'{"a": "\xff"}', "MALFORMED_FILE", "not Unicode"),
        ('[{"a": 1}]', "MALFORMED_FILE", "must be a JSON object"),
        ('{"a": ' + "9" * 5000 + "}", "MALFORMED_FILE", "thousands of digits"),
        (json.dumps({"a": "9" * 5000}), "LIMIT_EXCEEDED", "4,096 characters"),
        ('{"a": ' + "[" * 70 + "]" * 70 + "}", "LIMIT_EXCEEDED", "64 deep"),
        ('{"a": ' * 70 + "1" + "}" * 70, "LIMIT_EXCEEDED", "64 deep"),
        ("[" * 1_000_000, "LIMIT_EXCEEDED", "64 deep"),
    ],
    ids=range(9),
)
def test_bad_documents(text, reason, saying):
    found, message = refusal(text)
    assert found == reason
    assert saying in message
