from proofmill.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ComputeRequest(_message.Message):
    __slots__ = ("field", "operations", "placement")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    field: str
    operations: _containers.RepeatedCompositeFieldContainer[FieldOperation]
    placement: _common_pb2.Placement
    def __init__(self, field: _Optional[str] = ..., operations: _Optional[_Iterable[_Union[FieldOperation, _Mapping]]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class ComputeResponse(_message.Message):
    __slots__ = ("outcomes", "execution")
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[FieldOutcome]
    execution: _common_pb2.Execution
    def __init__(self, outcomes: _Optional[_Iterable[_Union[FieldOutcome, _Mapping]]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class FieldOperation(_message.Message):
    __slots__ = ("output", "add", "sub", "mul", "neg", "square", "pow", "inverse", "dot", "sum", "running_product", "linear_combination", "evaluate", "slice", "pad", "rotate", "ntt", "extend")
    class Unary(_message.Message):
        __slots__ = ("values",)
        VALUES_FIELD_NUMBER: _ClassVar[int]
        values: _common_pb2.Operand
        def __init__(self, values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ...) -> None: ...
    class Binary(_message.Message):
        __slots__ = ("a", "b")
        A_FIELD_NUMBER: _ClassVar[int]
        B_FIELD_NUMBER: _ClassVar[int]
        a: _common_pb2.Operand
        b: _common_pb2.Operand
        def __init__(self, a: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., b: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ...) -> None: ...
    class Pow(_message.Message):
        __slots__ = ("values", "exponent")
        VALUES_FIELD_NUMBER: _ClassVar[int]
        EXPONENT_FIELD_NUMBER: _ClassVar[int]
        values: _common_pb2.Operand
        exponent: bytes
        def __init__(self, values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., exponent: _Optional[bytes] = ...) -> None: ...
    class LinearCombination(_message.Message):
        __slots__ = ("coefficients", "vectors")
        COEFFICIENTS_FIELD_NUMBER: _ClassVar[int]
        VECTORS_FIELD_NUMBER: _ClassVar[int]
        coefficients: _common_pb2.Operand
        vectors: _containers.RepeatedCompositeFieldContainer[_common_pb2.Operand]
        def __init__(self, coefficients: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., vectors: _Optional[_Iterable[_Union[_common_pb2.Operand, _Mapping]]] = ...) -> None: ...
    class Evaluate(_message.Message):
        __slots__ = ("coefficients", "point")
        COEFFICIENTS_FIELD_NUMBER: _ClassVar[int]
        POINT_FIELD_NUMBER: _ClassVar[int]
        coefficients: _common_pb2.Operand
        point: _common_pb2.Operand
        def __init__(self, coefficients: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., point: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ...) -> None: ...
    class Slice(_message.Message):
        __slots__ = ("values", "offset", "length")
        VALUES_FIELD_NUMBER: _ClassVar[int]
        OFFSET_FIELD_NUMBER: _ClassVar[int]
        LENGTH_FIELD_NUMBER: _ClassVar[int]
        values: _common_pb2.Operand
        offset: int
        length: int
        def __init__(self, values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., offset: _Optional[int] = ..., length: _Optional[int] = ...) -> None: ...
    class Pad(_message.Message):
        __slots__ = ("values", "length")
        VALUES_FIELD_NUMBER: _ClassVar[int]
        LENGTH_FIELD_NUMBER: _ClassVar[int]
        values: _common_pb2.Operand
        length: int
        def __init__(self, values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., length: _Optional[int] = ...) -> None: ...
    class Rotate(_message.Message):
        __slots__ = ("values", "shift")
        VALUES_FIELD_NUMBER: _ClassVar[int]
        SHIFT_FIELD_NUMBER: _ClassVar[int]
        values: _common_pb2.Operand
        shift: int
        def __init__(self, values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., shift: _Optional[int] = ...) -> None: ...
    class Ntt(_message.Message):
        __slots__ = ("values", "shape", "inverse")
        VALUES_FIELD_NUMBER: _ClassVar[int]
        SHAPE_FIELD_NUMBER: _ClassVar[int]
        INVERSE_FIELD_NUMBER: _ClassVar[int]
        values: _common_pb2.Operand
        shape: NttShape
        inverse: bool
        def __init__(self, values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., shape: _Optional[_Union[NttShape, _Mapping]] = ..., inverse: _Optional[bool] = ...) -> None: ...
    class Extend(_message.Message):
        __slots__ = ("values", "shape", "log_blowup")
        VALUES_FIELD_NUMBER: _ClassVar[int]
        SHAPE_FIELD_NUMBER: _ClassVar[int]
        LOG_BLOWUP_FIELD_NUMBER: _ClassVar[int]
        values: _common_pb2.Operand
        shape: NttShape
        log_blowup: int
        def __init__(self, values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., shape: _Optional[_Union[NttShape, _Mapping]] = ..., log_blowup: _Optional[int] = ...) -> None: ...
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    ADD_FIELD_NUMBER: _ClassVar[int]
    SUB_FIELD_NUMBER: _ClassVar[int]
    MUL_FIELD_NUMBER: _ClassVar[int]
    NEG_FIELD_NUMBER: _ClassVar[int]
    SQUARE_FIELD_NUMBER: _ClassVar[int]
    POW_FIELD_NUMBER: _ClassVar[int]
    INVERSE_FIELD_NUMBER: _ClassVar[int]
    DOT_FIELD_NUMBER: _ClassVar[int]
    SUM_FIELD_NUMBER: _ClassVar[int]
    RUNNING_PRODUCT_FIELD_NUMBER: _ClassVar[int]
    LINEAR_COMBINATION_FIELD_NUMBER: _ClassVar[int]
    EVALUATE_FIELD_NUMBER: _ClassVar[int]
    SLICE_FIELD_NUMBER: _ClassVar[int]
    PAD_FIELD_NUMBER: _ClassVar[int]
    ROTATE_FIELD_NUMBER: _ClassVar[int]
    NTT_FIELD_NUMBER: _ClassVar[int]
    EXTEND_FIELD_NUMBER: _ClassVar[int]
    output: _common_pb2.Output
    add: FieldOperation.Binary
    sub: FieldOperation.Binary
    mul: FieldOperation.Binary
    neg: FieldOperation.Unary
    square: FieldOperation.Unary
    pow: FieldOperation.Pow
    inverse: FieldOperation.Unary
    dot: FieldOperation.Binary
    sum: FieldOperation.Unary
    running_product: FieldOperation.Unary
    linear_combination: FieldOperation.LinearCombination
    evaluate: FieldOperation.Evaluate
    slice: FieldOperation.Slice
    pad: FieldOperation.Pad
    rotate: FieldOperation.Rotate
    ntt: FieldOperation.Ntt
    extend: FieldOperation.Extend
    def __init__(self, output: _Optional[_Union[_common_pb2.Output, _Mapping]] = ..., add: _Optional[_Union[FieldOperation.Binary, _Mapping]] = ..., sub: _Optional[_Union[FieldOperation.Binary, _Mapping]] = ..., mul: _Optional[_Union[FieldOperation.Binary, _Mapping]] = ..., neg: _Optional[_Union[FieldOperation.Unary, _Mapping]] = ..., square: _Optional[_Union[FieldOperation.Unary, _Mapping]] = ..., pow: _Optional[_Union[FieldOperation.Pow, _Mapping]] = ..., inverse: _Optional[_Union[FieldOperation.Unary, _Mapping]] = ..., dot: _Optional[_Union[FieldOperation.Binary, _Mapping]] = ..., sum: _Optional[_Union[FieldOperation.Unary, _Mapping]] = ..., running_product: _Optional[_Union[FieldOperation.Unary, _Mapping]] = ..., linear_combination: _Optional[_Union[FieldOperation.LinearCombination, _Mapping]] = ..., evaluate: _Optional[_Union[FieldOperation.Evaluate, _Mapping]] = ..., slice: _Optional[_Union[FieldOperation.Slice, _Mapping]] = ..., pad: _Optional[_Union[FieldOperation.Pad, _Mapping]] = ..., rotate: _Optional[_Union[FieldOperation.Rotate, _Mapping]] = ..., ntt: _Optional[_Union[FieldOperation.Ntt, _Mapping]] = ..., extend: _Optional[_Union[FieldOperation.Extend, _Mapping]] = ...) -> None: ...

class NttShape(_message.Message):
    __slots__ = ("columns", "root", "coset", "bit_reversed_input", "bit_reversed_output")
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    ROOT_FIELD_NUMBER: _ClassVar[int]
    COSET_FIELD_NUMBER: _ClassVar[int]
    BIT_REVERSED_INPUT_FIELD_NUMBER: _ClassVar[int]
    BIT_REVERSED_OUTPUT_FIELD_NUMBER: _ClassVar[int]
    columns: int
    root: bytes
    coset: bytes
    bit_reversed_input: bool
    bit_reversed_output: bool
    def __init__(self, columns: _Optional[int] = ..., root: _Optional[bytes] = ..., coset: _Optional[bytes] = ..., bit_reversed_input: _Optional[bool] = ..., bit_reversed_output: _Optional[bool] = ...) -> None: ...

class FieldOutcome(_message.Message):
    __slots__ = ("result", "error")
    RESULT_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    result: _common_pb2.Result
    error: _common_pb2.ItemError
    def __init__(self, result: _Optional[_Union[_common_pb2.Result, _Mapping]] = ..., error: _Optional[_Union[_common_pb2.ItemError, _Mapping]] = ...) -> None: ...
