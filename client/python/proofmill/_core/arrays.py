"""NumPy, imported on first use. That takes as long as importing gRPC, and calls on files and bytes can do without.

An annotation that names a dtype must be quoted, or it would be such a use.
"""

import sys
from typing import TYPE_CHECKING, Any, Generic, TypeGuard, TypeVar

from proofmill._core import lazy

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import DTypeLike, NDArray
else:
    np, DTypeLike = lazy.Module("numpy"), Any

    class NDArray(Generic[TypeVar("Scalar")]):
        """What stands for NumPy's array in annotations, while the program runs."""


__all__ = ["DTypeLike", "NDArray", "is_array", "np"]


def is_array(value: object) -> TypeGuard[NDArray[Any]]:
    """Returns whether the value is one of NumPy's arrays, of which there are none until something has imported it."""
    return "numpy" in sys.modules and isinstance(value, np.ndarray)
