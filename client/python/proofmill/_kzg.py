"""KZG commitments."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from proofmill import _packing
from proofmill._artifacts import find_artifact, get_artifact
from proofmill._catalog import CURVES, GROUPS, GroupSpec, look_up
from proofmill._errors import InvalidInput, NotFound, require_success
from proofmill._exchange import Exchange, Link, Packed
from proofmill._group import PointValues
from proofmill._operations import Values, unsigned_bytes
from proofmill._point import Coordinates, Point
from proofmill._results import Encoding, Execution, element_bytes
from proofmill._sequences import Points, source_of
from proofmill.formats.container import FileLike, open_file
from proofmill.v1 import data_pb2
from proofmill.v1 import kzg_pb2 as pb
from proofmill.v1.common_pb2 import Operand
from proofmill.wire import status
from proofmill.wire.names import ArtifactHash, setup_layout


@dataclass(frozen=True)
class Setup:
    """A setup that the service has stored."""

    id: str
    curve: str
    max_length: int
    """Of a polynomial."""

    @classmethod
    def of(cls, artifact: data_pb2.Artifact, reference: str) -> "Setup":
        if artifact.kind != data_pb2.ARTIFACT_KIND_KZG_SETUP:
            raise InvalidInput(f"{reference} is not a KZG setup", "TYPE_MISMATCH")
        return cls(artifact.id, artifact.group, artifact.count)


@dataclass(frozen=True)
class Opening:
    point: int
    value: int
    proof: Point | Coordinates


class PolynomialOptions(TypedDict, total=False):
    evaluations: bool
    """The polynomial is given by its values at the powers of `root`, and not by its coefficients."""
    root: int
    """The default is that of arkworks."""
    bit_reversed: bool
    encoding: Encoding
    timeout: float | None


class Kzg:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._connection = link.connection

    def upload(
        self, file: FileLike, *, name: str | None = None, replace_name: bool = False, timeout: float | None = None
    ) -> Setup:
        """Checks and stores Ethereum's trusted_setup.txt or a .ptau file. If the service has it, no bytes are sent."""
        content, label = open_file(file, "the setup")
        try:
            return self._store(
                pb.UploadSetupRequest(name=name, replace_name=replace_name), Packed(content, "le"), "file", timeout
            )
        except InvalidInput as error:
            raise InvalidInput(
                f"{label}: {str(error).removeprefix('the setup: ')}", error.reason, error.index
            ) from None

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
    ) -> Setup:
        """`g1` is tau^i G or, with `lagrange`, the Lagrange points of root^i. `g2` starts with H and tau H."""
        spec = look_up(CURVES, curve, "curve")
        head, size = _packed(spec, g2, encoding, "g2"), 2 * element_bytes(spec, encoding)
        if len(head) < size:
            raise InvalidInput("g2 needs two points: the generator, and tau times it", "WRONG_LENGTH")
        content = memoryview(head[:size] + _packed(GROUPS[f"{curve}.g1"], g1, encoding, "g1"))
        points = pb.UploadSetupRequest.Points(curve=curve, lagrange=lagrange, root=_root_bytes(root))
        request = pb.UploadSetupRequest(points=points, name=name, replace_name=replace_name)
        return self._store(request, Packed(content, encoding), setup_layout(curve, encoding, lagrange, root), timeout)

    def setup(self, reference: str, *, timeout: float | None = None) -> Setup:
        """A stored setup, by name or id."""
        return Setup.of(get_artifact(self._connection, reference, self._connection.deadline(timeout)), reference)

    def commit(self, setup: Setup, polynomial: Values, **options: Unpack[PolynomialOptions]) -> Point:
        return self.commit_batch(setup, [polynomial], **options)[0]

    def commit_batch(
        self, setup: Setup, polynomials: Iterable[Values], **options: Unpack[PolynomialOptions]
    ) -> list[Point]:
        exchange, request = self._start(setup, pb.CommitPolynomialsRequest, options)
        for i, polynomial in enumerate(polynomials):
            _fill(exchange, request.polynomials.add(), setup, polynomial, options, i)
        response = exchange.send("Kzg/CommitPolynomials", request, pb.CommitPolynomialsResponse)
        execution = Execution.of(response.execution)
        return _results(response, lambda outcome: Point(_g1(setup), outcome.point, execution))

    def open(self, setup: Setup, polynomial: Values, point: int, **options: Unpack[PolynomialOptions]) -> Opening:
        return self.open_batch(setup, [(polynomial, point)], **options)[0]

    def open_batch(
        self, setup: Setup, queries: Iterable[tuple[Values, int]], **options: Unpack[PolynomialOptions]
    ) -> list[Opening]:
        """Each query is a polynomial and a point."""
        exchange, request = self._start(setup, pb.OpenPolynomialsRequest, options)
        for i, (polynomial, point) in enumerate(queries):
            _fill(exchange, request.queries.add(point=_element(setup, point)).polynomial, setup, polynomial, options, i)
        response = exchange.send("Kzg/OpenPolynomials", request, pb.OpenPolynomialsResponse)

        def opening(outcome: pb.OpeningOutcome) -> Opening:
            point, value = (int.from_bytes(data, "little") for data in (outcome.opening.point, outcome.opening.value))
            return Opening(point, value, Point(_g1(setup), outcome.opening.proof, Execution.of(response.execution)))

        return _results(response, opening)

    def verify(
        self, setup: Setup, commitment: Point | Coordinates, opening: Opening, *, timeout: float | None = None
    ) -> bool:
        return self.verify_batch(setup, [(commitment, opening)], timeout=timeout)[0]

    def verify_batch(
        self, setup: Setup, claims: Iterable[tuple[Point | Coordinates, Opening]], *, timeout: float | None = None
    ) -> list[bool]:
        """Each claim is a commitment and an opening."""
        exchange, request = self._start(setup, pb.VerifyOpeningsRequest, {"timeout": timeout})
        for commitment, opening in claims:
            claim = request.claims.add(commitment=_packed(_g1(setup), [commitment], "le", "the commitment"))
            claim.opening.point, claim.opening.value = _element(setup, opening.point), _element(setup, opening.value)
            claim.opening.proof = _packed(_g1(setup), [opening.proof], "le", "the proof")
        return _results(
            exchange.send("Kzg/VerifyOpenings", request, pb.VerifyOpeningsResponse), lambda outcome: outcome.valid
        )

    def _start(self, setup: Setup, message: Any, options: PolynomialOptions) -> tuple[Exchange, Any]:
        if unknown := options.keys() - PolynomialOptions.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        exchange, request = (
            Exchange(self._link, options.get("timeout")),
            message(setup=setup.id, placement=self._connection.placement),
        )
        exchange.held.append(setup.id)
        if options.get("evaluations"):
            form = pb.Evaluations(root=_root_bytes(options.get("root")), bit_reversed=options.get("bit_reversed"))
            request.evaluations.CopyFrom(form)
        elif options.keys() & {"root", "bit_reversed"}:
            raise InvalidInput("root and bit_reversed describe evaluations; pass evaluations=True", "TYPE_MISMATCH")
        return exchange, request

    def _store(self, request: pb.UploadSetupRequest, content: Packed, layout: str, timeout: float | None) -> Setup:
        exchange, artifact_id = Exchange(self._link, timeout), ArtifactHash("kzg_setup", layout).update(content.data).id
        with suppress(NotFound):
            return Setup.of(
                find_artifact(self._connection, artifact_id, request.name, request.replace_name, exchange.deadline),
                artifact_id,
            )
        request.placement.CopyFrom(self._connection.placement)
        exchange.fill(request.content, content)
        return Setup.of(exchange.send("Kzg/UploadSetup", request, pb.UploadSetupResponse).artifact, artifact_id)


def _g1(setup: Setup) -> GroupSpec:
    return GROUPS[f"{setup.curve}.g1"]


def _fill(
    exchange: Exchange, operand: Operand, setup: Setup, values: Any, options: PolynomialOptions, index: int
) -> None:
    field, label = _g1(setup).scalar, f"items[{index}]"
    exchange.fill(
        operand,
        source_of(values, field, label) or _packing.elements(field, values, options.get("encoding", "le"), label),
    )


def _element(setup: Setup, number: int) -> bytes:
    return _packing.elements(_g1(setup).scalar, [number], "le", "the opening").data.tobytes()


def _packed(spec: GroupSpec, points: Any, encoding: Encoding, label: str) -> bytes:
    if isinstance(points, Points):
        source_of(points, spec, label)
        return points.to_bytes(encoding)
    packed = _packing.points(spec, points, encoding, label)
    if packed.encoding != encoding:
        raise InvalidInput(f"{label} is a list of points, which has no encoding; leave that out", "TYPE_MISMATCH")
    return packed.data.tobytes()


def _root_bytes(root: int | None) -> bytes:
    return b"" if root is None else unsigned_bytes(root, "the root")


def _results(response: Any, result: Any) -> list[Any]:
    return require_success([status.from_item(o.error) if o.HasField("error") else result(o) for o in response.outcomes])
