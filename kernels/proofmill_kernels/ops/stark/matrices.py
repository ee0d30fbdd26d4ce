"""Uploads matrices of one-word elements, which are column-major on the device."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from proofmill_kernels.codegen import Source
from proofmill_kernels.codegen.constants import Layout
from proofmill_kernels.devices import Buffer
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.encodings import Encoding, describer, layout_of
from proofmill_kernels.ops.limits import require_length
from proofmill_kernels.params import HASHES, Field
from proofmill_kernels.runtime import HostBytes, Task
from proofmill_kernels.runtime.arguments import CheckedKernel

MATRICES = Source.beside(
    __name__, "matrices.c", subjects=[hash_.field for hash_ in HASHES.values()], self_test="matrices"
)

CELL_BYTES = 4

_STAGING_CELLS = 8 << 20
_TILE_SIDE, _SUBSET_BITS = 64, 4  # as in matrices.c


class Shape(NamedTuple):
    height: int
    width: int

    @property
    def bits(self) -> int:
        return self.height.bit_length() - 1

    @property
    def cells(self) -> int:
        return self.height * self.width

    @property
    def nbytes(self) -> int:
        return CELL_BYTES * self.cells


def kernels_of(task: Task, field: Field) -> Mapping[str, CheckedKernel]:
    return task.kernels(MATRICES.unit(field))


def sum_subsets(task: Task, field: Field, cells: Buffer, start: int, stop: int, *, inverse: bool = False) -> None:
    """Runs the zeta transform, or its inverse, over the bits of a cell's index from `start` up to `stop`."""
    kernel = kernels_of(task, field)["sum_subsets"]
    for low in range(start, stop, _SUBSET_BITS):
        groups = cells.nbytes // CELL_BYTES >> (bits := min(_SUBSET_BITS, stop - low))
        task.launch(kernel, groups, cells=cells, groups=groups, low=low, bits=bits, is_inverse=int(inverse))


class Trace(Protocol):
    """A trace is a matrix that can load itself onto the device, through a staging buffer."""

    shape: Shape
    staging_bytes: int

    def load(self, task: Task, target: Buffer, staging: Buffer) -> None: ...


class Cells:
    """A trace whose cells a caller gives, by rows or by columns. With no source, it serves only a memory estimate."""

    def __init__(
        self,
        field: Field,
        shape: Shape,
        source: HostBytes | Buffer | None,
        label: str,
        *,
        encoding: Encoding = Encoding.LE,
        by_columns: bool = False,
    ) -> None:
        require_length(shape.cells, field, label)
        if not shape.cells:
            raise InvalidInput(
                f"is {shape.height:,} x {shape.width:,}; it needs a row and a column", "WRONG_LENGTH", label=label
            )
        nbytes = shape.nbytes if source is None else (source.array if isinstance(source, HostBytes) else source).nbytes
        if nbytes != shape.nbytes:
            message = f"has {nbytes:,} bytes, and {shape.height:,} x {shape.width:,} cells take {shape.nbytes:,}"
            raise InvalidInput(message, "WRONG_LENGTH", label=label)
        self.shape = shape
        self._field = field
        self._source = source
        self._describe = describer(label, field)
        self._layout = Layout.MONTGOMERY if isinstance(source, Buffer) else layout_of(field, encoding)
        self._row_cells = 1 if by_columns or 1 in shape else shape.width
        self._step = (
            shape.cells if isinstance(source, Buffer) else max(1, _STAGING_CELLS // self._row_cells) * self._row_cells
        )
        self.staging_bytes = 0 if isinstance(source, Buffer) else CELL_BYTES * min(self._step, shape.cells)

    def load(self, task: Task, target: Buffer, staging: Buffer) -> None:
        kernels, error_flag, width = (
            kernels_of(task, self._field),
            task.error_flag(self._describe).buffer,
            self._row_cells,
        )
        for start in range(0, self.shape.cells, self._step):
            count = min(self._step, self.shape.cells - start)
            source = self._fetch(task, staging, CELL_BYTES * start, CELL_BYTES * (start + count))
            if width == 1:
                place = target.view(CELL_BYTES * start)
                task.launch(
                    kernels["load_cells"],
                    count,
                    source=source,
                    target=place,
                    count=count,
                    layout=self._layout,
                    error_flag=error_flag,
                    first=start,
                )
                continue
            tiles = -(-count // width // _TILE_SIDE) * -(-width // _TILE_SIDE)
            task.launch_blocks(
                kernels["load_rows"],
                tiles,
                CELL_BYTES * _TILE_SIDE * (_TILE_SIDE + 1),
                source=source,
                target=target,
                rows=count // width,
                width=width,
                height=self.shape.height,
                layout=self._layout,
                error_flag=error_flag,
                first=start // width,
            )

    def _fetch(self, task: Task, staging: Buffer, start: int, stop: int) -> Buffer:
        if not isinstance(self._source, HostBytes):
            assert self._source is not None
            return self._source
        task.receive(staging.view(0, stop - start), self._source, start)
        return staging
