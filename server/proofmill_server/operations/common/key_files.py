"""What the files of proving keys share: their limit while they arrive, and the parts of the packed ones."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from proofmill.formats.container import Reader
from proofmill.formats.identify import malformed
from proofmill_kernels.devices import HostArray
from proofmill_kernels.errors import OutOfMemory
from proofmill_kernels.ops.encodings import Subject
from proofmill_kernels.ops.limits import require_at_most
from proofmill_server.resources.kinds import Upload

MAX_COMMITMENTS = 64
MAX_CLIENT_DATA_BYTES = 512 << 10  # so that it fits one response beside the longest verifying key

# A key's points take no more on the device than in its file, and its coefficients over three quarters.
_LARGEST_SHARE = 4 / 3


def receive_key(given: Upload) -> Iterator[memoryview]:
    received, most = 0, int(_LARGEST_SHARE * given.engine.memory.limit)
    for piece in given.pieces:
        if (received := received + piece.nbytes) > most:
            raise OutOfMemory(f"an artifact of more than {most:,} bytes cannot fit this device; raise the memory limit")
        yield piece


def require_below(
    bounds: Mapping[str, int], columns: Iterable[NDArray[np.uint32]], label: str, item: str, first: int = 0
) -> None:
    """Raises if an index is not below the bound of its column. Errors number the items from `first` on."""
    for (name, bound), indices in zip(bounds.items(), columns, strict=True):
        if len(indices) and indices.max() >= bound:
            place = int((indices >= bound).argmax())
            raise malformed(label, f"{item} {first + place:,} has {name} {indices[place]:,}, of only {bound:,}")


class PackedReader(Reader):
    """A cursor over a packed key, whose layout docs/packed-keys.md gives."""

    def __init__(self, content: memoryview, label: str) -> None:
        super().__init__(content, label, "it")

    def commitment_count(self) -> int:
        require_at_most(count := self.integer(), MAX_COMMITMENTS, self._label, "commitments")
        return count

    def array(self, subject: Subject, count: int) -> HostArray:
        return np.frombuffer(self.take(count * subject.nbytes), np.uint8)

    def client_data(self) -> bytes:
        require_at_most(self.rest.nbytes, MAX_CLIENT_DATA_BYTES, self._label, "bytes of client data")
        return bytes(self.rest)
