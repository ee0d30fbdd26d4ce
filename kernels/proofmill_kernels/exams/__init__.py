"""Known-answer tests. A compiler or a card can be wrong, so no program serves before it has passed one on its device."""

from proofmill_kernels.exams.examiner import Examiner

__all__ = ["Examiner"]
