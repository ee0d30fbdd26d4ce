"""Describes the scalars of a multiplication, which may be on the host or on the device."""

from proofmill_kernels.codegen import Source
from proofmill_kernels.codegen.constants import Layout
from proofmill_kernels.devices import Buffer
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.ops.encodings import Encoding, describer, layout_of
from proofmill_kernels.ops.limits import MAX_POINTS, require_at_most, whole_count
from proofmill_kernels.ops.vectors import Resident, require_subject
from proofmill_kernels.params import GROUPS, Field
from proofmill_kernels.runtime import HostBytes

SCALARS = Source.beside(
    __name__, "scalars.c", subjects=[group.scalar for group in GROUPS.values()], self_test="plain_scalars"
)

WIDTHS = (1, 2, 4, 8, 16, 32)


class Scalars:
    """A vector of scalars in the client's own encoding. Kernels decode each as they read it, which saves a pass."""

    def __init__(
        self, field: Field, source: HostBytes | Buffer, count: int, width: int, layout: Layout, label: str
    ) -> None:
        require_at_most(count, MAX_POINTS, label, "scalars")
        self.source = source
        self.count = count
        self.width = width
        self.layout = layout
        self.label = label
        self.describe = describer(label, field)
        self.bits = min(8 * width, field.bits - 1)
        """The bit length of a scalar's magnitude, once those above r / 2 count as negative."""

    @classmethod
    def packed(cls, field: Field, data: HostBytes, encoding: Encoding, width: int, label: str = "scalars") -> "Scalars":
        if width not in WIDTHS:
            raise InvalidInput(f"a scalar has 1, 2, 4, 8, 16 or 32 bytes, not {width}", "WRONG_WIDTH")
        if encoding == Encoding.MONTGOMERY and width != field.nbytes:
            raise InvalidInput(f"a Montgomery scalar has {field.nbytes} bytes, not {width}", "WRONG_WIDTH")
        count = whole_count(data.array.nbytes, width, label, "scalars")
        return cls(field, data, count, width, layout_of(field, encoding), label)

    @classmethod
    def resident(cls, field: Field, values: Resident, label: str = "scalars") -> "Scalars":
        require_subject(values.subject, field, label)
        return cls(field, values.buffer, values.count, field.nbytes, Layout.MONTGOMERY, label)
