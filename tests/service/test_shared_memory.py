import mmap
import os
import socket
import subprocess
import sys

import grpc
import numpy as np
import pytest

import proofmill
from proofmill._core import system
from proofmill.v1 import data_pb2 as pb
from proofmill.v1.data_pb2_grpc import DataStub
from tests.support import eventually, refused, reserved


def test_operands_and_results_stay_in_place(mill):
    field, array = mill.field("babybear"), mill.shared_array((2, 1 << 20), np.uint32)
    assert mill.is_shared(array[1])
    assert not array.any()
    array[0] = np.arange(1 << 20)
    assert np.shares_memory(field.mul(array[0], 3, out=array[1]).to_numpy(), array)
    assert np.array_equal(array[1], 3 * array[0])
    field.add(array[1], 1, out=array[1])
    assert array[1, :3].tolist() == [1, 4, 7]
    assert field.sum(array[0, 1:10:2]).to_int() == 25


def test_bad_input_leaves_the_output_untouched(mill):
    field, array = mill.field("babybear"), mill.shared_array(4, np.uint32)
    array[:] = 7
    with refused("VALUE_OUT_OF_RANGE", index=3):
        field.neg([1, 2, 3, field.modulus], out=array)
    for out in (array, array.copy()):
        with refused("WRONG_LENGTH"):
            field.neg([1] * 5, out=out)
        assert out.tolist() == [7] * 4
    del array, out


def test_a_region_goes_with_its_last_view(mill):
    view = mill.shared_array(1 << 20, np.uint8)[5:]
    assert reserved(mill)[1] == 1 << 20
    del view
    eventually(lambda: reserved(mill)[1] == 0)
    with refused("OUT_OF_MEMORY", kind=proofmill.ResourceExhausted):
        mill.shared_array(1 << 40, np.uint8)
    assert mill.shared_array((0, 8), np.uint32).shape == (0, 8)


def test_a_region_goes_with_a_client_that_is_killed(mill):
    program = (
        f"import proofmill; a = proofmill.Client({mill.address!r}).shared_array(9, 'u1'); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        assert reserved(mill)[1] > 0
        client.kill()
    eventually(lambda: reserved(mill)[1] == 0)


def test_an_array_outlasts_its_service():
    with proofmill.local("cpu") as mill:
        array = mill.shared_array(3, np.uint32)
    array[:] = 5
    assert (array.sum(), mill.is_shared(array)) == (15, False)


def test_a_ticket_works_once_and_the_region_cannot_be_cut_short(raw):
    def redeem(link):
        link.connect(offer.socket_path)
        link.sendall(offer.ticket)
        return socket.recv_fds(link, 1, 1)[1]

    with grpc.insecure_channel(raw.data.GetLocalAddress(pb.GetLocalAddressRequest()).address) as channel:
        offer = DataStub(channel).Share(pb.ShareRequest(size_bytes=4096))
    with socket.socket(socket.AF_UNIX) as first, socket.socket(socket.AF_UNIX) as second:
        (descriptor,) = redeem(first)
        assert redeem(second) == []
        with pytest.raises(PermissionError):
            os.ftruncate(descriptor, 0)
        mmap.mmap(descriptor, 4096)[:3] = b"abc"
        os.close(descriptor)
        assert next(raw.data.Read(pb.ReadRequest(buffer={"handle": offer.handle, "length": 3}))).data == b"abc"


def test_a_system_without_shared_memory_sends_the_bytes(mill, monkeypatch):
    monkeypatch.setattr(system, "HAS_SHARED_MEMORY", False)
    array = mill.shared_array(3, "u4")
    array[:] = 2
    assert not mill.is_shared(array)
    assert mill.field("babybear").sum(array).to_int() == 6
