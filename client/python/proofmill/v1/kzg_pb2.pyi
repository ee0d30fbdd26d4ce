from proofmill.v1 import common_pb2 as _common_pb2
from proofmill.v1 import data_pb2 as _data_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class UploadSetupRequest(_message.Message):
    __slots__ = ("content", "points", "name", "replace_name", "placement")
    class Points(_message.Message):
        __slots__ = ("curve", "lagrange", "root")
        CURVE_FIELD_NUMBER: _ClassVar[int]
        LAGRANGE_FIELD_NUMBER: _ClassVar[int]
        ROOT_FIELD_NUMBER: _ClassVar[int]
        curve: str
        lagrange: bool
        root: bytes
        def __init__(self, curve: _Optional[str] = ..., lagrange: _Optional[bool] = ..., root: _Optional[bytes] = ...) -> None: ...
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REPLACE_NAME_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    content: _common_pb2.Operand
    points: UploadSetupRequest.Points
    name: str
    replace_name: bool
    placement: _common_pb2.Placement
    def __init__(self, content: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., points: _Optional[_Union[UploadSetupRequest.Points, _Mapping]] = ..., name: _Optional[str] = ..., replace_name: _Optional[bool] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class UploadSetupResponse(_message.Message):
    __slots__ = ("artifact", "execution")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    artifact: _data_pb2.Artifact
    execution: _common_pb2.Execution
    def __init__(self, artifact: _Optional[_Union[_data_pb2.Artifact, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class Evaluations(_message.Message):
    __slots__ = ("root", "bit_reversed")
    ROOT_FIELD_NUMBER: _ClassVar[int]
    BIT_REVERSED_FIELD_NUMBER: _ClassVar[int]
    root: bytes
    bit_reversed: bool
    def __init__(self, root: _Optional[bytes] = ..., bit_reversed: _Optional[bool] = ...) -> None: ...

class CommitPolynomialsRequest(_message.Message):
    __slots__ = ("setup", "polynomials", "evaluations", "result_encoding", "placement")
    SETUP_FIELD_NUMBER: _ClassVar[int]
    POLYNOMIALS_FIELD_NUMBER: _ClassVar[int]
    EVALUATIONS_FIELD_NUMBER: _ClassVar[int]
    RESULT_ENCODING_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    setup: str
    polynomials: _containers.RepeatedCompositeFieldContainer[_common_pb2.Operand]
    evaluations: Evaluations
    result_encoding: _common_pb2.Encoding
    placement: _common_pb2.Placement
    def __init__(self, setup: _Optional[str] = ..., polynomials: _Optional[_Iterable[_Union[_common_pb2.Operand, _Mapping]]] = ..., evaluations: _Optional[_Union[Evaluations, _Mapping]] = ..., result_encoding: _Optional[_Union[_common_pb2.Encoding, str]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class CommitPolynomialsResponse(_message.Message):
    __slots__ = ("outcomes", "execution")
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[_common_pb2.PointOutcome]
    execution: _common_pb2.Execution
    def __init__(self, outcomes: _Optional[_Iterable[_Union[_common_pb2.PointOutcome, _Mapping]]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class Query(_message.Message):
    __slots__ = ("polynomial", "point")
    POLYNOMIAL_FIELD_NUMBER: _ClassVar[int]
    POINT_FIELD_NUMBER: _ClassVar[int]
    polynomial: _common_pb2.Operand
    point: bytes
    def __init__(self, polynomial: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., point: _Optional[bytes] = ...) -> None: ...

class OpenPolynomialsRequest(_message.Message):
    __slots__ = ("setup", "queries", "evaluations", "result_encoding", "placement")
    SETUP_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    EVALUATIONS_FIELD_NUMBER: _ClassVar[int]
    RESULT_ENCODING_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    setup: str
    queries: _containers.RepeatedCompositeFieldContainer[Query]
    evaluations: Evaluations
    result_encoding: _common_pb2.Encoding
    placement: _common_pb2.Placement
    def __init__(self, setup: _Optional[str] = ..., queries: _Optional[_Iterable[_Union[Query, _Mapping]]] = ..., evaluations: _Optional[_Union[Evaluations, _Mapping]] = ..., result_encoding: _Optional[_Union[_common_pb2.Encoding, str]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class Opening(_message.Message):
    __slots__ = ("point", "value", "proof")
    POINT_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    point: bytes
    value: bytes
    proof: bytes
    def __init__(self, point: _Optional[bytes] = ..., value: _Optional[bytes] = ..., proof: _Optional[bytes] = ...) -> None: ...

class OpeningOutcome(_message.Message):
    __slots__ = ("opening", "error")
    OPENING_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    opening: Opening
    error: _common_pb2.ItemError
    def __init__(self, opening: _Optional[_Union[Opening, _Mapping]] = ..., error: _Optional[_Union[_common_pb2.ItemError, _Mapping]] = ...) -> None: ...

class OpenPolynomialsResponse(_message.Message):
    __slots__ = ("outcomes", "execution")
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[OpeningOutcome]
    execution: _common_pb2.Execution
    def __init__(self, outcomes: _Optional[_Iterable[_Union[OpeningOutcome, _Mapping]]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class Claim(_message.Message):
    __slots__ = ("commitment", "opening")
    COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    OPENING_FIELD_NUMBER: _ClassVar[int]
    commitment: bytes
    opening: Opening
    def __init__(self, commitment: _Optional[bytes] = ..., opening: _Optional[_Union[Opening, _Mapping]] = ...) -> None: ...

class VerifyOpeningsRequest(_message.Message):
    __slots__ = ("setup", "claims", "encoding", "placement")
    SETUP_FIELD_NUMBER: _ClassVar[int]
    CLAIMS_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    setup: str
    claims: _containers.RepeatedCompositeFieldContainer[Claim]
    encoding: _common_pb2.Encoding
    placement: _common_pb2.Placement
    def __init__(self, setup: _Optional[str] = ..., claims: _Optional[_Iterable[_Union[Claim, _Mapping]]] = ..., encoding: _Optional[_Union[_common_pb2.Encoding, str]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class VerifyOpeningsResponse(_message.Message):
    __slots__ = ("outcomes", "execution")
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[_common_pb2.VerdictOutcome]
    execution: _common_pb2.Execution
    def __init__(self, outcomes: _Optional[_Iterable[_Union[_common_pb2.VerdictOutcome, _Mapping]]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...
