import datetime

from google.protobuf import duration_pb2 as _duration_pb2
from proofmill.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class MatrixKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MATRIX_KIND_UNSPECIFIED: _ClassVar[MatrixKind]
    MATRIX_KIND_TRACE: _ClassVar[MatrixKind]
    MATRIX_KIND_CODEWORD: _ClassVar[MatrixKind]
    MATRIX_KIND_STACK: _ClassVar[MatrixKind]
MATRIX_KIND_UNSPECIFIED: MatrixKind
MATRIX_KIND_TRACE: MatrixKind
MATRIX_KIND_CODEWORD: MatrixKind
MATRIX_KIND_STACK: MatrixKind

class Shape(_message.Message):
    __slots__ = ("height", "width")
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    height: int
    width: int
    def __init__(self, height: _Optional[int] = ..., width: _Optional[int] = ...) -> None: ...

class Matrix(_message.Message):
    __slots__ = ("shape", "values", "column_major")
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    COLUMN_MAJOR_FIELD_NUMBER: _ClassVar[int]
    shape: Shape
    values: _common_pb2.Operand
    column_major: bool
    def __init__(self, shape: _Optional[_Union[Shape, _Mapping]] = ..., values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., column_major: _Optional[bool] = ...) -> None: ...

class CommitScheme(_message.Message):
    __slots__ = ("hash", "openvm", "plonky3", "cache_stacked_matrix", "cache_rs_code_matrix")
    class OpenVm(_message.Message):
        __slots__ = ("preset", "l_skip", "n_stack", "log_blowup", "k_whir")
        PRESET_FIELD_NUMBER: _ClassVar[int]
        L_SKIP_FIELD_NUMBER: _ClassVar[int]
        N_STACK_FIELD_NUMBER: _ClassVar[int]
        LOG_BLOWUP_FIELD_NUMBER: _ClassVar[int]
        K_WHIR_FIELD_NUMBER: _ClassVar[int]
        preset: str
        l_skip: int
        n_stack: int
        log_blowup: int
        k_whir: int
        def __init__(self, preset: _Optional[str] = ..., l_skip: _Optional[int] = ..., n_stack: _Optional[int] = ..., log_blowup: _Optional[int] = ..., k_whir: _Optional[int] = ...) -> None: ...
    class TwoAdicFri(_message.Message):
        __slots__ = ("log_blowup", "shifts")
        LOG_BLOWUP_FIELD_NUMBER: _ClassVar[int]
        SHIFTS_FIELD_NUMBER: _ClassVar[int]
        log_blowup: int
        shifts: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, log_blowup: _Optional[int] = ..., shifts: _Optional[_Iterable[int]] = ...) -> None: ...
    HASH_FIELD_NUMBER: _ClassVar[int]
    OPENVM_FIELD_NUMBER: _ClassVar[int]
    PLONKY3_FIELD_NUMBER: _ClassVar[int]
    CACHE_STACKED_MATRIX_FIELD_NUMBER: _ClassVar[int]
    CACHE_RS_CODE_MATRIX_FIELD_NUMBER: _ClassVar[int]
    hash: str
    openvm: CommitScheme.OpenVm
    plonky3: CommitScheme.TwoAdicFri
    cache_stacked_matrix: bool
    cache_rs_code_matrix: bool
    def __init__(self, hash: _Optional[str] = ..., openvm: _Optional[_Union[CommitScheme.OpenVm, _Mapping]] = ..., plonky3: _Optional[_Union[CommitScheme.TwoAdicFri, _Mapping]] = ..., cache_stacked_matrix: _Optional[bool] = ..., cache_rs_code_matrix: _Optional[bool] = ...) -> None: ...

class Tree(_message.Message):
    __slots__ = ("handle", "root", "traces", "codewords", "depth", "rows_per_index")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    TRACES_FIELD_NUMBER: _ClassVar[int]
    CODEWORDS_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    ROWS_PER_INDEX_FIELD_NUMBER: _ClassVar[int]
    handle: str
    root: bytes
    traces: _containers.RepeatedCompositeFieldContainer[Shape]
    codewords: _containers.RepeatedCompositeFieldContainer[Shape]
    depth: int
    rows_per_index: int
    def __init__(self, handle: _Optional[str] = ..., root: _Optional[bytes] = ..., traces: _Optional[_Iterable[_Union[Shape, _Mapping]]] = ..., codewords: _Optional[_Iterable[_Union[Shape, _Mapping]]] = ..., depth: _Optional[int] = ..., rows_per_index: _Optional[int] = ...) -> None: ...

class PermuteRequest(_message.Message):
    __slots__ = ("hash", "states", "output", "placement")
    HASH_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    hash: str
    states: _common_pb2.Operand
    output: _common_pb2.Output
    placement: _common_pb2.Placement
    def __init__(self, hash: _Optional[str] = ..., states: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., output: _Optional[_Union[_common_pb2.Output, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class PermuteResponse(_message.Message):
    __slots__ = ("result", "execution")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    result: _common_pb2.Result
    execution: _common_pb2.Execution
    def __init__(self, result: _Optional[_Union[_common_pb2.Result, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class HashRowsRequest(_message.Message):
    __slots__ = ("hash", "matrix", "output", "placement")
    HASH_FIELD_NUMBER: _ClassVar[int]
    MATRIX_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    hash: str
    matrix: Matrix
    output: _common_pb2.Output
    placement: _common_pb2.Placement
    def __init__(self, hash: _Optional[str] = ..., matrix: _Optional[_Union[Matrix, _Mapping]] = ..., output: _Optional[_Union[_common_pb2.Output, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class HashRowsResponse(_message.Message):
    __slots__ = ("result", "execution")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    result: _common_pb2.Result
    execution: _common_pb2.Execution
    def __init__(self, result: _Optional[_Union[_common_pb2.Result, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class CommitRequest(_message.Message):
    __slots__ = ("scheme", "matrices", "lease", "placement")
    SCHEME_FIELD_NUMBER: _ClassVar[int]
    MATRICES_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    scheme: CommitScheme
    matrices: _containers.RepeatedCompositeFieldContainer[Matrix]
    lease: _duration_pb2.Duration
    placement: _common_pb2.Placement
    def __init__(self, scheme: _Optional[_Union[CommitScheme, _Mapping]] = ..., matrices: _Optional[_Iterable[_Union[Matrix, _Mapping]]] = ..., lease: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class CommitResponse(_message.Message):
    __slots__ = ("tree", "execution")
    TREE_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    tree: Tree
    execution: _common_pb2.Execution
    def __init__(self, tree: _Optional[_Union[Tree, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class EstimateCommitRequest(_message.Message):
    __slots__ = ("scheme", "shapes", "resident", "placement")
    SCHEME_FIELD_NUMBER: _ClassVar[int]
    SHAPES_FIELD_NUMBER: _ClassVar[int]
    RESIDENT_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    scheme: CommitScheme
    shapes: _containers.RepeatedCompositeFieldContainer[Shape]
    resident: bool
    placement: _common_pb2.Placement
    def __init__(self, scheme: _Optional[_Union[CommitScheme, _Mapping]] = ..., shapes: _Optional[_Iterable[_Union[Shape, _Mapping]]] = ..., resident: _Optional[bool] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class EstimateCommitResponse(_message.Message):
    __slots__ = ("peak_bytes", "kept_bytes")
    PEAK_BYTES_FIELD_NUMBER: _ClassVar[int]
    KEPT_BYTES_FIELD_NUMBER: _ClassVar[int]
    peak_bytes: int
    kept_bytes: int
    def __init__(self, peak_bytes: _Optional[int] = ..., kept_bytes: _Optional[int] = ...) -> None: ...

class CommitProgramRequest(_message.Message):
    __slots__ = ("scheme", "pc_base", "slots", "lease", "placement")
    SCHEME_FIELD_NUMBER: _ClassVar[int]
    PC_BASE_FIELD_NUMBER: _ClassVar[int]
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    scheme: CommitScheme
    pc_base: int
    slots: _common_pb2.Operand
    lease: _duration_pb2.Duration
    placement: _common_pb2.Placement
    def __init__(self, scheme: _Optional[_Union[CommitScheme, _Mapping]] = ..., pc_base: _Optional[int] = ..., slots: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., lease: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class CommitProgramResponse(_message.Message):
    __slots__ = ("tree", "execution")
    TREE_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    tree: Tree
    execution: _common_pb2.Execution
    def __init__(self, tree: _Optional[_Union[Tree, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class PadFrequenciesRequest(_message.Message):
    __slots__ = ("tree", "counts", "output", "placement")
    TREE_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    tree: str
    counts: _common_pb2.Operand
    output: _common_pb2.Output
    placement: _common_pb2.Placement
    def __init__(self, tree: _Optional[str] = ..., counts: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., output: _Optional[_Union[_common_pb2.Output, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class PadFrequenciesResponse(_message.Message):
    __slots__ = ("result", "execution")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    result: _common_pb2.Result
    execution: _common_pb2.Execution
    def __init__(self, result: _Optional[_Union[_common_pb2.Result, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class OpenTreeRequest(_message.Message):
    __slots__ = ("tree", "indices", "output", "placement")
    TREE_FIELD_NUMBER: _ClassVar[int]
    INDICES_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    tree: str
    indices: _containers.RepeatedScalarFieldContainer[int]
    output: _common_pb2.Output
    placement: _common_pb2.Placement
    def __init__(self, tree: _Optional[str] = ..., indices: _Optional[_Iterable[int]] = ..., output: _Optional[_Union[_common_pb2.Output, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class OpenTreeResponse(_message.Message):
    __slots__ = ("result", "execution")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    result: _common_pb2.Result
    execution: _common_pb2.Execution
    def __init__(self, result: _Optional[_Union[_common_pb2.Result, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class ReadMatrixRequest(_message.Message):
    __slots__ = ("tree", "kind", "index", "first_column", "columns", "column_major", "output", "placement")
    TREE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    FIRST_COLUMN_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    COLUMN_MAJOR_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    tree: str
    kind: MatrixKind
    index: int
    first_column: int
    columns: int
    column_major: bool
    output: _common_pb2.Output
    placement: _common_pb2.Placement
    def __init__(self, tree: _Optional[str] = ..., kind: _Optional[_Union[MatrixKind, str]] = ..., index: _Optional[int] = ..., first_column: _Optional[int] = ..., columns: _Optional[int] = ..., column_major: _Optional[bool] = ..., output: _Optional[_Union[_common_pb2.Output, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class ReadMatrixResponse(_message.Message):
    __slots__ = ("result", "shape", "execution")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    result: _common_pb2.Result
    shape: Shape
    execution: _common_pb2.Execution
    def __init__(self, result: _Optional[_Union[_common_pb2.Result, _Mapping]] = ..., shape: _Optional[_Union[Shape, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...
