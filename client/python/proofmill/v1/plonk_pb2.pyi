from proofmill.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DescribeKeyRequest(_message.Message):
    __slots__ = ("key", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class DescribeKeyResponse(_message.Message):
    __slots__ = ("curve", "commitments", "client_data")
    CURVE_FIELD_NUMBER: _ClassVar[int]
    COMMITMENTS_FIELD_NUMBER: _ClassVar[int]
    CLIENT_DATA_FIELD_NUMBER: _ClassVar[int]
    curve: str
    commitments: _containers.RepeatedScalarFieldContainer[bytes]
    client_data: bytes
    def __init__(self, curve: _Optional[str] = ..., commitments: _Optional[_Iterable[bytes]] = ..., client_data: _Optional[bytes] = ...) -> None: ...

class SparseColumn(_message.Message):
    __slots__ = ("rows", "values")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    rows: _common_pb2.Operand
    values: _common_pb2.Operand
    def __init__(self, rows: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ...) -> None: ...

class CommitColumnRequest(_message.Message):
    __slots__ = ("key", "column", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    column: SparseColumn
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., column: _Optional[_Union[SparseColumn, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class CommitColumnResponse(_message.Message):
    __slots__ = ("commitment", "vector", "execution")
    COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    commitment: bytes
    vector: str
    execution: _common_pb2.Execution
    def __init__(self, commitment: _Optional[bytes] = ..., vector: _Optional[str] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class CommittedColumn(_message.Message):
    __slots__ = ("values", "commitment")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    values: _common_pb2.Operand
    commitment: bytes
    def __init__(self, values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., commitment: _Optional[bytes] = ...) -> None: ...

class CommitWiresRequest(_message.Message):
    __slots__ = ("key", "left", "right", "output", "public_inputs", "committed", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_INPUTS_FIELD_NUMBER: _ClassVar[int]
    COMMITTED_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    left: _common_pb2.Operand
    right: _common_pb2.Operand
    output: _common_pb2.Operand
    public_inputs: SparseColumn
    committed: _containers.RepeatedCompositeFieldContainer[CommittedColumn]
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., left: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., right: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., output: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., public_inputs: _Optional[_Union[SparseColumn, _Mapping]] = ..., committed: _Optional[_Iterable[_Union[CommittedColumn, _Mapping]]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class CommitWiresResponse(_message.Message):
    __slots__ = ("proof", "commitments", "execution")
    PROOF_FIELD_NUMBER: _ClassVar[int]
    COMMITMENTS_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    proof: str
    commitments: _containers.RepeatedScalarFieldContainer[bytes]
    execution: _common_pb2.Execution
    def __init__(self, proof: _Optional[str] = ..., commitments: _Optional[_Iterable[bytes]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class CommitPermutationRequest(_message.Message):
    __slots__ = ("key", "proof", "beta", "gamma", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    BETA_FIELD_NUMBER: _ClassVar[int]
    GAMMA_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    proof: str
    beta: bytes
    gamma: bytes
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., proof: _Optional[str] = ..., beta: _Optional[bytes] = ..., gamma: _Optional[bytes] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class CommitPermutationResponse(_message.Message):
    __slots__ = ("commitment", "execution")
    COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    commitment: bytes
    execution: _common_pb2.Execution
    def __init__(self, commitment: _Optional[bytes] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class CommitQuotientRequest(_message.Message):
    __slots__ = ("key", "proof", "alpha", "blind_parts", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    BLIND_PARTS_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    proof: str
    alpha: bytes
    blind_parts: bool
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., proof: _Optional[str] = ..., alpha: _Optional[bytes] = ..., blind_parts: _Optional[bool] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class CommitQuotientResponse(_message.Message):
    __slots__ = ("commitments", "execution")
    COMMITMENTS_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    commitments: _containers.RepeatedScalarFieldContainer[bytes]
    execution: _common_pb2.Execution
    def __init__(self, commitments: _Optional[_Iterable[bytes]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class LinearizeRequest(_message.Message):
    __slots__ = ("key", "proof", "zeta", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    ZETA_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    proof: str
    zeta: bytes
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., proof: _Optional[str] = ..., zeta: _Optional[bytes] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class LinearizeResponse(_message.Message):
    __slots__ = ("values", "commitment", "shifted_value", "shifted_opening", "execution")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    SHIFTED_VALUE_FIELD_NUMBER: _ClassVar[int]
    SHIFTED_OPENING_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[bytes]
    commitment: bytes
    shifted_value: bytes
    shifted_opening: bytes
    execution: _common_pb2.Execution
    def __init__(self, values: _Optional[_Iterable[bytes]] = ..., commitment: _Optional[bytes] = ..., shifted_value: _Optional[bytes] = ..., shifted_opening: _Optional[bytes] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class OpenBatchRequest(_message.Message):
    __slots__ = ("key", "proof", "v", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    V_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    proof: str
    v: bytes
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., proof: _Optional[str] = ..., v: _Optional[bytes] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class OpenBatchResponse(_message.Message):
    __slots__ = ("opening", "execution")
    OPENING_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    opening: bytes
    execution: _common_pb2.Execution
    def __init__(self, opening: _Optional[bytes] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...
