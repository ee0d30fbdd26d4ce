from proofmill.v1 import common_pb2 as _common_pb2
from proofmill.v1 import data_pb2 as _data_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class UploadKeyRequest(_message.Message):
    __slots__ = ("name", "replace_name", "last", "data", "placement")
    NAME_FIELD_NUMBER: _ClassVar[int]
    REPLACE_NAME_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    name: str
    replace_name: bool
    last: bool
    data: bytes
    placement: _common_pb2.Placement
    def __init__(self, name: _Optional[str] = ..., replace_name: _Optional[bool] = ..., last: _Optional[bool] = ..., data: _Optional[bytes] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class UploadKeyResponse(_message.Message):
    __slots__ = ("artifact", "execution")
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    artifact: _data_pb2.Artifact
    execution: _common_pb2.Execution
    def __init__(self, artifact: _Optional[_Union[_data_pb2.Artifact, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class VerifyingKey(_message.Message):
    __slots__ = ("curve", "alpha", "beta", "gamma", "delta", "ic")
    CURVE_FIELD_NUMBER: _ClassVar[int]
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    BETA_FIELD_NUMBER: _ClassVar[int]
    GAMMA_FIELD_NUMBER: _ClassVar[int]
    DELTA_FIELD_NUMBER: _ClassVar[int]
    IC_FIELD_NUMBER: _ClassVar[int]
    curve: str
    alpha: bytes
    beta: bytes
    gamma: bytes
    delta: bytes
    ic: bytes
    def __init__(self, curve: _Optional[str] = ..., alpha: _Optional[bytes] = ..., beta: _Optional[bytes] = ..., gamma: _Optional[bytes] = ..., delta: _Optional[bytes] = ..., ic: _Optional[bytes] = ...) -> None: ...

class GetVerifyingKeyRequest(_message.Message):
    __slots__ = ("key", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class GetVerifyingKeyResponse(_message.Message):
    __slots__ = ("verifying_key", "client_data")
    VERIFYING_KEY_FIELD_NUMBER: _ClassVar[int]
    CLIENT_DATA_FIELD_NUMBER: _ClassVar[int]
    verifying_key: VerifyingKey
    client_data: bytes
    def __init__(self, verifying_key: _Optional[_Union[VerifyingKey, _Mapping]] = ..., client_data: _Optional[bytes] = ...) -> None: ...

class CommitSignalsRequest(_message.Message):
    __slots__ = ("key", "index", "values", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    index: int
    values: _common_pb2.Operand
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., index: _Optional[int] = ..., values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class CommitSignalsResponse(_message.Message):
    __slots__ = ("commitment", "proof_of_knowledge", "execution")
    COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    PROOF_OF_KNOWLEDGE_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    commitment: bytes
    proof_of_knowledge: bytes
    execution: _common_pb2.Execution
    def __init__(self, commitment: _Optional[bytes] = ..., proof_of_knowledge: _Optional[bytes] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class Witness(_message.Message):
    __slots__ = ("values", "small_values", "commitment_sum")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    SMALL_VALUES_FIELD_NUMBER: _ClassVar[int]
    COMMITMENT_SUM_FIELD_NUMBER: _ClassVar[int]
    values: _common_pb2.Operand
    small_values: _common_pb2.Operand
    commitment_sum: bytes
    def __init__(self, values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., small_values: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., commitment_sum: _Optional[bytes] = ...) -> None: ...

class Proof(_message.Message):
    __slots__ = ("a", "b", "c", "public_signals")
    A_FIELD_NUMBER: _ClassVar[int]
    B_FIELD_NUMBER: _ClassVar[int]
    C_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_SIGNALS_FIELD_NUMBER: _ClassVar[int]
    a: bytes
    b: bytes
    c: bytes
    public_signals: bytes
    def __init__(self, a: _Optional[bytes] = ..., b: _Optional[bytes] = ..., c: _Optional[bytes] = ..., public_signals: _Optional[bytes] = ...) -> None: ...

class ProveRequest(_message.Message):
    __slots__ = ("key", "witnesses", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    WITNESSES_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    witnesses: _containers.RepeatedCompositeFieldContainer[Witness]
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., witnesses: _Optional[_Iterable[_Union[Witness, _Mapping]]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class ProveResponse(_message.Message):
    __slots__ = ("outcomes", "execution")
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[ProofOutcome]
    execution: _common_pb2.Execution
    def __init__(self, outcomes: _Optional[_Iterable[_Union[ProofOutcome, _Mapping]]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class ProofOutcome(_message.Message):
    __slots__ = ("proof", "error")
    PROOF_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    proof: Proof
    error: _common_pb2.ItemError
    def __init__(self, proof: _Optional[_Union[Proof, _Mapping]] = ..., error: _Optional[_Union[_common_pb2.ItemError, _Mapping]] = ...) -> None: ...

class VerifyRequest(_message.Message):
    __slots__ = ("key", "verifying_key", "proofs", "placement")
    KEY_FIELD_NUMBER: _ClassVar[int]
    VERIFYING_KEY_FIELD_NUMBER: _ClassVar[int]
    PROOFS_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    verifying_key: VerifyingKey
    proofs: _containers.RepeatedCompositeFieldContainer[Proof]
    placement: _common_pb2.Placement
    def __init__(self, key: _Optional[str] = ..., verifying_key: _Optional[_Union[VerifyingKey, _Mapping]] = ..., proofs: _Optional[_Iterable[_Union[Proof, _Mapping]]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class VerifyResponse(_message.Message):
    __slots__ = ("outcomes", "execution")
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedCompositeFieldContainer[_common_pb2.VerdictOutcome]
    execution: _common_pb2.Execution
    def __init__(self, outcomes: _Optional[_Iterable[_Union[_common_pb2.VerdictOutcome, _Mapping]]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ...) -> None: ...

class SetupRequest(_message.Message):
    __slots__ = ("r1cs", "placement")
    R1CS_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    r1cs: _common_pb2.Operand
    placement: _common_pb2.Placement
    def __init__(self, r1cs: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class SetupResponse(_message.Message):
    __slots__ = ("zkey", "execution", "ticket")
    ZKEY_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    zkey: _common_pb2.Range
    execution: _common_pb2.Execution
    ticket: _common_pb2.Ticket
    def __init__(self, zkey: _Optional[_Union[_common_pb2.Range, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ..., ticket: _Optional[_Union[_common_pb2.Ticket, _Mapping]] = ...) -> None: ...

class PowersOfTau(_message.Message):
    __slots__ = ("tau_g1", "after_tau_g1", "alpha_g1", "beta_g1", "beta_g2", "lagrange_g1", "lagrange_g2", "alpha_lagrange_g1", "beta_lagrange_g1", "odd_lagrange_g1")
    TAU_G1_FIELD_NUMBER: _ClassVar[int]
    AFTER_TAU_G1_FIELD_NUMBER: _ClassVar[int]
    ALPHA_G1_FIELD_NUMBER: _ClassVar[int]
    BETA_G1_FIELD_NUMBER: _ClassVar[int]
    BETA_G2_FIELD_NUMBER: _ClassVar[int]
    LAGRANGE_G1_FIELD_NUMBER: _ClassVar[int]
    LAGRANGE_G2_FIELD_NUMBER: _ClassVar[int]
    ALPHA_LAGRANGE_G1_FIELD_NUMBER: _ClassVar[int]
    BETA_LAGRANGE_G1_FIELD_NUMBER: _ClassVar[int]
    ODD_LAGRANGE_G1_FIELD_NUMBER: _ClassVar[int]
    tau_g1: _common_pb2.Operand
    after_tau_g1: _common_pb2.Operand
    alpha_g1: _common_pb2.Operand
    beta_g1: _common_pb2.Operand
    beta_g2: _common_pb2.Operand
    lagrange_g1: _common_pb2.Operand
    lagrange_g2: _common_pb2.Operand
    alpha_lagrange_g1: _common_pb2.Operand
    beta_lagrange_g1: _common_pb2.Operand
    odd_lagrange_g1: _common_pb2.Operand
    def __init__(self, tau_g1: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., after_tau_g1: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., alpha_g1: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., beta_g1: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., beta_g2: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., lagrange_g1: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., lagrange_g2: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., alpha_lagrange_g1: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., beta_lagrange_g1: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., odd_lagrange_g1: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ...) -> None: ...

class SetupFromPtauRequest(_message.Message):
    __slots__ = ("r1cs", "ptau", "placement")
    R1CS_FIELD_NUMBER: _ClassVar[int]
    PTAU_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    r1cs: _common_pb2.Operand
    ptau: PowersOfTau
    placement: _common_pb2.Placement
    def __init__(self, r1cs: _Optional[_Union[_common_pb2.Operand, _Mapping]] = ..., ptau: _Optional[_Union[PowersOfTau, _Mapping]] = ..., placement: _Optional[_Union[_common_pb2.Placement, _Mapping]] = ...) -> None: ...

class SetupFromPtauResponse(_message.Message):
    __slots__ = ("zkey", "execution", "ticket")
    ZKEY_FIELD_NUMBER: _ClassVar[int]
    EXECUTION_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    zkey: _common_pb2.Range
    execution: _common_pb2.Execution
    ticket: _common_pb2.Ticket
    def __init__(self, zkey: _Optional[_Union[_common_pb2.Range, _Mapping]] = ..., execution: _Optional[_Union[_common_pb2.Execution, _Mapping]] = ..., ticket: _Optional[_Union[_common_pb2.Ticket, _Mapping]] = ...) -> None: ...
