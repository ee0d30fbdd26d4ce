"""A client that is closed before, and in the middle of, its calls."""

import asyncio
from itertools import count

import numpy as np
import pytest

import proofmill
from tests.circuits import DEMO
from tests.processes import is_running
from tests.support import refused

STREAMED = np.ones(1 << 21, np.uint32)

OPERATIONS = {
    "inline": lambda mill: mill.field("babybear").mul(6, 7),
    "streamed": lambda mill: mill.field("babybear").neg(STREAMED),
    "key": lambda mill: mill.groth16.upload(DEMO / "factors.zkey"),
    "shared": lambda mill: mill.shared_array(4, np.uint32),
}


@pytest.fixture(scope="module")
def address():
    """Not the usual service, since a client that is closed half way leaves buffers to their leases."""
    with proofmill.local("cpu") as mill:
        yield mill.address


def closed_at(call_number, address):
    """A token is asked for just before each call starts, which is the worst moment for another thread to close."""
    asked = count(1)

    def token():
        if next(asked) == call_number:
            client.close()

    client = proofmill.Client(address, token=token)
    return client


def test_a_closed_client_says_so():
    with proofmill.local("cpu") as mill:
        field = mill.field("babybear")
    assert not is_running(mill.pid)
    with refused("CLIENT_CLOSED", kind=proofmill.Unavailable):
        field.add(1, 2)


def test_a_closed_asynchronous_client_says_so(address):
    async def call_after_closing():
        async with proofmill.AsyncClient(address) as client:
            field = client.field("babybear")
        await client.close()
        await field.add(1, 2)

    with refused("CLIENT_CLOSED", kind=proofmill.Unavailable):
        asyncio.run(call_after_closing())


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_closing_as_each_call_of_an_operation_starts(address, operation):
    reasons = []
    for call_number in count(1):
        with closed_at(call_number, address) as client:
            try:
                operation(client)
                break
            except proofmill.Error as error:
                reasons.append(error.reason)
    assert set(reasons) == {"CLIENT_CLOSED"}
