"""Finds a service's call port, and brings a client to use it."""

import grpc

from proofmill.v1 import data_pb2 as pb
from proofmill.v1 import data_pb2_grpc
from tests.support import eventually


def offer_of(address):
    with grpc.insecure_channel(address) as channel:
        _, call = data_pb2_grpc.DataStub(channel).Release.with_call(pb.ReleaseRequest())
        return dict(call.trailing_metadata()).get("proofmill-call-port")


def takes_up_the_port(mill):
    def is_taken_up():
        mill.devices()
        return mill._transport.connection.uses_call_port

    eventually(is_taken_up)
    return mill
