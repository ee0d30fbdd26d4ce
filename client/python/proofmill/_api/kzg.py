"""KZG polynomial commitments and their setups."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from proofmill._api.artifacts import find_or_upload, get_artifact
from proofmill._core.arguments import integer, listed, optional_text, pairs, require_known, require_type, root_bytes
from proofmill._core.catalog import CURVES, GROUPS, GroupSpec, look_up
from proofmill._errors import InvalidInput, with_file_name
from proofmill._transport.call import Call, Transport
from proofmill._values import packing
from proofmill._values.encodings import Encoding, element_bytes
from proofmill._values.execution import Execution
from proofmill._values.point import Coordinates, Point
from proofmill._values.sources import Packed
from proofmill._vectors.operands import PointValues, Values
from proofmill._vectors.sequences import Points, source_of
from proofmill.formats.files import FileLike, open_file
from proofmill.formats.identify import Kind
from proofmill.formats.ptau import Ptau
from proofmill.formats.setups import setup_kind
from proofmill.v1 import data_pb2
from proofmill.v1 import kzg_pb2 as pb
from proofmill.v1.common_pb2 import Operand
from proofmill.wire import status
from proofmill.wire.ids import SETUP_FILE, ArtifactHash, setup_layout


@dataclass(frozen=True)
class KzgSetup:
    """A KZG setup (structured reference string) that the service has stored."""

    id: str
    curve: str
    max_length: int
    """The most coefficients that a polynomial may have."""

    @classmethod
    def _of(cls, artifact: data_pb2.Artifact, reference: str) -> "KzgSetup":
        if artifact.kind != data_pb2.ARTIFACT_KIND_KZG_SETUP:
            raise InvalidInput(f"{reference} is not a KZG setup", "TYPE_MISMATCH")
        return cls(artifact.id, artifact.group, artifact.count)


@dataclass(frozen=True)
class Opening:
    """The claim that a polynomial has `value` at `point`, with its proof."""

    point: int
    value: int
    proof: Point | Coordinates


class PolynomialOptions(TypedDict, total=False):
    """The keyword arguments that describe how polynomials are given."""

    evaluations: bool
    """Whether the polynomial is given by its values at the powers of `root`, rather than by its coefficients."""
    root: int | None
    """The root of unity that generates the domain. The default is that of arkworks."""
    bit_reversed: bool
    encoding: Encoding
    timeout: float | None


class Kzg:
    """Stores KZG setups, commits to polynomials, and opens and verifies commitments."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._connection = transport.connection

    def upload(
        self,
        file: FileLike,
        *,
        max_length: int | None = None,
        name: str | None = None,
        replace_name: bool = False,
        timeout: float | None = None,
    ) -> KzgSetup:
        """Checks and stores a .ptau file, or Ethereum's setup as text or JSON.

        A file that the service has stored as it is, is not sent again. With `max_length`, only the points of a .ptau
        that polynomials of up to that length need are sent and stored.
        """
        content, label = open_file(file, "the setup")
        request = pb.UploadSetupRequest(name=optional_text(name, "the name"), replace_name=replace_name)
        is_ptau = max_length is not None or setup_kind(content, label) is Kind.PTAU
        ptau = Ptau(content, label) if is_ptau else None  # which refuses a damaged one before it is sent
        packed, layout = Packed(content, "le"), SETUP_FILE
        if ptau and max_length is not None:
            packed = Packed(_first_points(ptau, integer(max_length, "max_length"), label), "montgomery")
            request.points.curve, layout = ptau.curve, setup_layout(ptau.curve, "montgomery", False, None)
        with with_file_name(label, "the setup"):
            return self._store(request, packed, layout, timeout)

    def upload_points(
        self,
        curve: str,
        g1: PointValues,
        g2: PointValues,
        *,
        lagrange: bool = False,
        root: int | None = None,
        encoding: Encoding = "le",
        name: str | None = None,
        replace_name: bool = False,
        timeout: float | None = None,
    ) -> KzgSetup:
        """Checks and stores a setup that is given as points.

        `g1` is tau^i G or, with `lagrange`, the Lagrange points of root^i. `g2` starts with H and tau H.
        """
        spec = look_up(CURVES, curve, "curve")
        head, size = _packed(spec, g2, encoding, "g2"), 2 * element_bytes(spec, encoding)
        if len(head) < size:
            raise InvalidInput("g2 needs two points: the generator, and tau times it", "WRONG_LENGTH")
        content = memoryview(head[:size] + _packed(GROUPS[f"{curve}.g1"], g1, encoding, "g1"))
        points = pb.UploadSetupRequest.Points(curve=curve, lagrange=lagrange, root=root_bytes(root))
        request = pb.UploadSetupRequest(points=points, name=optional_text(name, "the name"), replace_name=replace_name)
        return self._store(request, Packed(content, encoding), setup_layout(curve, encoding, lagrange, root), timeout)

    def setup(self, reference: str, *, timeout: float | None = None) -> KzgSetup:
        """Looks up a stored setup by name or id."""
        return KzgSetup._of(get_artifact(self._connection, reference, self._connection.deadline(timeout)), reference)

    def commit(self, setup: KzgSetup, polynomial: Values, **options: Unpack[PolynomialOptions]) -> Point:
        """Returns the commitment to a polynomial."""
        return self.commit_batch(setup, [polynomial], **options)[0]

    def commit_batch(
        self, setup: KzgSetup, polynomials: Iterable[Values], **options: Unpack[PolynomialOptions]
    ) -> list[Point]:
        """Returns the commitment to each polynomial."""
        call, request = self._start(setup, pb.CommitPolynomialsRequest, options)
        for i, polynomial in enumerate(listed(polynomials, "polynomials")):
            _fill(call, request.polynomials.add(), setup, polynomial, options, f"polynomials[{i}]")
        response = call.send("Kzg/CommitPolynomials", request, pb.CommitPolynomialsResponse)
        execution = Execution._of(response.execution)
        return status.results_of(response.outcomes, lambda outcome: Point(_g1(setup), outcome.point, execution))

    def open(self, setup: KzgSetup, polynomial: Values, point: int, **options: Unpack[PolynomialOptions]) -> Opening:
        """Evaluates a polynomial at a point, and proves the value."""
        return self.open_batch(setup, [(polynomial, point)], **options)[0]

    def open_batch(
        self, setup: KzgSetup, queries: Iterable[tuple[Values, int]], **options: Unpack[PolynomialOptions]
    ) -> list[Opening]:
        """Returns an opening for each query, which is a polynomial and a point."""
        call, request = self._start(setup, pb.OpenPolynomialsRequest, options)
        for i, (polynomial, point) in enumerate(pairs(queries, "queries", "(polynomial, point)")):
            query = request.queries.add(point=_element(setup, point))
            _fill(call, query.polynomial, setup, polynomial, options, f"queries[{i}]")
        response = call.send("Kzg/OpenPolynomials", request, pb.OpenPolynomialsResponse)

        def opening(outcome: pb.OpeningOutcome) -> Opening:
            point, value = (int.from_bytes(data, "little") for data in (outcome.opening.point, outcome.opening.value))
            return Opening(point, value, Point(_g1(setup), outcome.opening.proof, Execution._of(response.execution)))

        return status.results_of(response.outcomes, opening)

    def verify(
        self, setup: KzgSetup, commitment: Point | Coordinates, opening: Opening, *, timeout: float | None = None
    ) -> bool:
        """Returns whether an opening is valid for a commitment."""
        return self.verify_batch(setup, [(commitment, opening)], timeout=timeout)[0]

    def verify_batch(
        self, setup: KzgSetup, claims: Iterable[tuple[Point | Coordinates, Opening]], *, timeout: float | None = None
    ) -> list[bool]:
        """Returns a verdict for each claim, which is a commitment and an opening."""
        call, request = self._start(setup, pb.VerifyOpeningsRequest, {"timeout": timeout})
        for commitment, opening in pairs(claims, "claims", "(commitment, opening)"):
            require_type(opening, Opening, "an opening", "a proofmill.Opening")
            claim = request.claims.add(commitment=_packed(_g1(setup), [commitment], "le", "the commitment"))
            claim.opening.point, claim.opening.value = _element(setup, opening.point), _element(setup, opening.value)
            claim.opening.proof = _packed(_g1(setup), [opening.proof], "le", "the proof")
        response = call.send("Kzg/VerifyOpenings", request, pb.VerifyOpeningsResponse)
        return status.results_of(response.outcomes, lambda outcome: bool(outcome.valid))

    def _start(self, setup: KzgSetup, message: Any, options: PolynomialOptions) -> tuple[Call, Any]:
        require_known(options, PolynomialOptions)
        require_setup(setup)
        call = Call(self._transport, options.get("timeout"))
        request = message(setup=setup.id, placement=self._connection.placement)
        call.handles.append(setup.id)
        if options.get("evaluations"):
            form = pb.Evaluations(root=root_bytes(options.get("root")), bit_reversed=options.get("bit_reversed"))
            request.evaluations.CopyFrom(form)
        elif options.keys() & {"root", "bit_reversed"}:
            raise InvalidInput("root and bit_reversed describe evaluations; pass evaluations=True", "TYPE_MISMATCH")
        return call, request

    def _store(self, request: pb.UploadSetupRequest, content: Packed, layout: str, timeout: float | None) -> KzgSetup:
        call, artifact_id = Call(self._transport, timeout), ArtifactHash.of_setup(layout).update(content.data).id
        request.placement.CopyFrom(self._connection.placement)

        def upload() -> pb.UploadSetupResponse:
            call.set_operand(request.content, content)
            return call.send("Kzg/UploadSetup", request, pb.UploadSetupResponse)

        artifact, _ = find_or_upload(call, artifact_id, request, upload)
        return KzgSetup._of(artifact, artifact_id)


def require_setup(setup: KzgSetup) -> None:
    """Raises InvalidInput unless `setup` is a KzgSetup."""
    require_type(setup, KzgSetup, "the setup", "what kzg.upload(FILE) or kzg.setup(NAME) gives")


def _first_points(ptau: Ptau, count: int, label: str) -> memoryview:
    """Returns the two points of G2 and the first `count` of G1, laid out as for an upload of points."""
    size = GROUPS[f"{ptau.curve}.g1"].nbytes
    available = ptau.g1.nbytes // size
    if not 0 < count <= available:
        raise InvalidInput(f"{label} allows a max_length from 1 to {available:,}", "WRONG_LENGTH")
    return memoryview(b"".join([ptau.g2, ptau.g1[: count * size]]))


def _g1(setup: KzgSetup) -> GroupSpec:
    return GROUPS[f"{setup.curve}.g1"]


def _fill(call: Call, operand: Operand, setup: KzgSetup, values: Any, options: PolynomialOptions, label: str) -> None:
    field = _g1(setup).scalar
    call.set_operand(
        operand,
        source_of(values, field, label) or packing.elements(field, values, options.get("encoding", "le"), label),
    )


def _element(setup: KzgSetup, number: int) -> bytes:
    return packing.elements(_g1(setup).scalar, [number], "le", "the opening").data.tobytes()


def _packed(spec: GroupSpec, points: Any, encoding: Encoding, label: str) -> bytes:
    if isinstance(points, Points):
        source_of(points, spec, label)
        return points.to_bytes(encoding)
    packed = packing.points(spec, points, encoding, label)
    if packed.encoding != encoding:
        raise InvalidInput("is a list of points, which has no encoding; leave that out", "TYPE_MISMATCH", label=label)
    return packed.data.tobytes()
