"""Every RPC, with malformed and extreme requests. FUZZ_SEED and FUZZ_CASES choose other runs, and longer ones."""

import copy
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice
from random import Random

import pytest
from google.protobuf.message_factory import GetMessageClass

import proofmill
from proofmill.v1.common_pb2 import POINT_CHECK_SUBGROUP
from proofmill.wire.chunks import LENGTH_DELIMITED, varint
from proofmill.wire.limits import MAX_MESSAGE_BYTES
from proofmill_server.rpc.api import METHODS
from tests.robustness.mutation import Mutator, messages_in
from tests.robustness.seeds import PROOFS, seeds
from tests.robustness.target import Target

SEEDS = {name: [METHODS[name].request(**fields) for fields in requests] for name, requests in seeds().items()}

# Their answers are random, describe the service itself, or depend on where earlier calls have left things.
_UNCOMPARED = ("Cluster/", "Devices/", "Jobs/", "Data/GetLocalAddress", "Data/Share", "Data/Allocate", "Data/Renew")
_CHANGING = (
    "Data/Write",
    "Data/Release",
    "Data/DeleteArtifact",
    "Data/NameArtifact",
    "Data/Upload",
    "Data/Store",
    "Cluster/",
)
# Long requests are scanned by hand before they are parsed.
_UNKNOWN_FIELD = b"\xfa\x7f\x80\x80\x02" + bytes(1 << 15)
_INCIDENTAL = {
    "Execution": None,
    "Ticket": None,
    "ItemError": ["code", "reason", "message", "index"],
    "Artifact": ["create_time", "device_bytes", "table_bytes", "names"],
    "Proof": ["a", "b", "c"],
    **dict.fromkeys(f"{name}Response" for name in ("CommitWires", *PROOFS)),
    "EstimateCommitResponse": ["peak_bytes"],
}


@pytest.fixture(
    scope="module",
    params=[
        pytest.param((12, [("cpu", {"workers": 2})]), id="scheduler", marks=pytest.mark.integration),
        pytest.param((60, [("cuda", {})]), id="cuda", marks=pytest.mark.gpu),
    ],
)
def trial(request):
    """How many cases each RPC gets, and the services that must agree on them."""
    cases, others = request.param
    with ExitStack() as stack:
        targets = [stack.enter_context(Target(backend, **settings)) for backend, settings in [*others, ("cpu", {})]]
        yield int(os.environ.get("FUZZ_CASES", cases)), targets


@pytest.fixture
def targets(trial, name):
    with ExitStack() as stack:
        served = [target for target in trial[1] if not (target.is_scheduler and name.startswith("Cluster/"))]
        yield [stack.enter_context(target.furnished()) for target in served]


def essence(answer):
    if isinstance(answer, proofmill.Error):
        return "refused"
    for part in [part for response in answer for part in messages_in(response)]:
        if (kind := part.DESCRIPTOR.name) in _INCIDENTAL:
            for field in _INCIDENTAL[kind] or part.DESCRIPTOR.fields_by_name:
                part.ClearField(field)
    return answer


def forget_blame_for_copies(answers):
    """An operand that could not be copied from another worker is named by its handle, and not by its field."""
    if any(isinstance(answer, proofmill.Error) for answer in answers):
        return
    errors = [
        [part for response in answer for part in messages_in(response) if part.DESCRIPTOR.name == "ItemError"]
        for answer in (answers[0], answers[-1])
    ]
    for copied, direct in zip(*errors, strict=False):
        if "that this operand" in copied.message and copied.reason == direct.reason:
            direct.field = copied.field


def is_defined(request, answers):
    """Points that are not checked give any sum, and what fits a memory limit depends on the device.

    A scheduler refuses a whole call for a lost handle, which a worker never reaches if that item has an earlier fault.
    """
    if getattr(answers[0], "reason", "") == "HANDLE_LOST":
        return "error" not in repr(answers[-1])
    is_unchecked = any(getattr(part, "check", 0) > POINT_CHECK_SUBGROUP for part in messages_in(request))
    return not is_unchecked and "OUT_OF_MEMORY" not in str([getattr(answer, "reason", answer) for answer in answers])


def list_of(name):
    return next((field for field in METHODS[name].descriptor.input_type.fields if field.is_repeated), None)


def test_every_rpc_has_a_seed():
    assert SEEDS.keys() == METHODS.keys()


@pytest.mark.parametrize("name", SEEDS)
def test_mutated_requests(trial, targets, name):
    method, rng = METHODS[name], Random(f"{name} {os.environ.get('FUZZ_SEED', '')}")
    mutator = Mutator(rng, [seed for requests in SEEDS.values() for seed in requests])

    def answers_to_seeds():
        answers = [target.call(method, seed.SerializeToString()) for target in targets for seed in SEEDS[name]]
        assert "error" not in repr([a for a in answers if not name.startswith(_UNCOMPARED)]).lower(), answers
        assert not any(isinstance(answer, proofmill.Error) for answer in answers), answers
        return list(map(essence, answers))

    before = answers_to_seeds()
    for number, seed in enumerate(islice(cycle(SEEDS[name]), trial[0] * min(len(SEEDS[name]), 4))):
        request = mutator.mutate(seed)
        print(number, str(request)[:2000])
        answers = [target.call(method, request.SerializeToString()) for target in targets]
        if not name.startswith(_UNCOMPARED) and is_defined(request, answers):
            forget_blame_for_copies(answers)
            assert essence(answers[0]) == essence(answers[-1]), answers
        if number % 4 == 0:
            garbled = mutator.garble(seed.SerializeToString() + _UNKNOWN_FIELD * (number % 8 == 0))
            for target in targets:
                target.call(method, garbled)
    if not name.startswith(_UNCOMPARED + _CHANGING) and "Upload" not in name:
        assert answers_to_seeds() == before


def flooded(seed, field, entries):
    request = copy.deepcopy(seed)
    request.ClearField(field.name)
    if field.message_type:  # a map too, whose entries are messages on the wire
        tag = varint(field.number << 3 | LENGTH_DELIMITED)
        contents = (entry.SerializeToString() for entry in entries)
        return request.SerializeToString() + b"".join(tag + varint(len(content)) + content for content in contents)
    getattr(request, field.name).extend(entries)
    return request.SerializeToString()


@pytest.mark.integration
@pytest.mark.parametrize("name", [name for name in SEEDS if list_of(name)])
def test_a_list_as_long_as_a_batch_may_be_and_as_a_message_may_be(targets, name):
    field, seed = list_of(name), SEEDS[name][0]
    room = MAX_MESSAGE_BYTES - 8192 - seed.ByteSize()
    if field.message_type:
        empty = GetMessageClass(field.message_type)()
        allowed, most = [empty] * 4096, [empty] * (room // 2)
    elif field.type == field.TYPE_STRING:
        allowed, most = [f"{worker:012x}.0" for worker in range(4096)], [""] * (room // 2)
    else:
        allowed, most = [1] * 4096, [1] * room
    for target in targets:
        assert getattr(target.call(METHODS[name], flooded(seed, field, allowed)), "reason", "") != "LIMIT_EXCEEDED"
        payload = flooded(seed, field, most)
        with ThreadPoolExecutor(16) as threads:
            reasons = {error.reason for error in threads.map(target.call, [METHODS[name]] * 16, [payload] * 16)}
        assert reasons == {"LIMIT_EXCEEDED"}


def flipping(descriptor, room):
    """A message that sets one choice over and over, to each of its kinds in turn. None if it has no such choice."""

    def encoded(field, content=b""):
        return varint(field.number << 3 | LENGTH_DELIMITED) + varint(len(content)) + content

    for choice in descriptor.oneofs:
        if len(choice.fields) > 1 and any(field.message_type for field in choice.fields):
            turn = b"".join(map(encoded, choice.fields))
            return turn * (room // len(turn))
    inner = ((field, flipping(field.message_type, room)) for field in descriptor.fields if field.message_type)
    return next((encoded(field, content) for field, content in inner if content), None)


FLIPPING = [name for name, method in METHODS.items() if flipping(method.descriptor.input_type, 100)]


@pytest.mark.integration
@pytest.mark.parametrize("name", FLIPPING)
def test_a_choice_made_over_and_over(targets, name):
    payload = flipping(METHODS[name].descriptor.input_type, MAX_MESSAGE_BYTES - 8192)
    for target in targets:
        assert target.call(METHODS[name], payload).reason == "LIMIT_EXCEEDED"
