from proofmill.v1 import common_pb2 as _common_pb2
from proofmill.v1 import groth16_pb2 as _groth16_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CalculateWitnessRequest(_message.Message):
    __slots__ = ("circuit", "inputs", "placement")
    CIRCUIT_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    circuit: str
    inputs: _common_pb2.Operand
    placement: _common_pb2.Placement
    def __init__(self, circuit: _Optional[str] = ..., inputs: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class CalculateWitnessResponse(_message.Message):
    __slots__ = ("witness", "execution")
    WITNESS_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    witness: _common_pb2.Result
    execution: _common_pb2.Execution
    def __init__(self, witness: _Optional[_Union[_common_pb2.Result, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class FullProveRequest(_message.Message):
    __slots__ = ("key", "circuit", "inputs", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    CIRCUIT_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    circuit: str
    inputs: _containers.RepeatedCompositeFieldContainer[_common_pb2.Operand]
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., circuit: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[_common_pb2.Operand, _Mapping]]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class FullProveResponse(_message.Message):
    __slots__ = ("outcomes", "execution")
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[_groth16_pb2.ProofOutcome]
    execution: _common_pb2.Execution
    def __init__(self, outcomes: _Optional[_Iterable[_Union[_groth16_pb2.ProofOutcome, _Mapping]]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...
