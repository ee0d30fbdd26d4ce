"""The record of which points have been checked, and of what was wrong with them."""

import threading
from bisect import bisect_left, bisect_right

import numpy as np

from proofmill_kernels.codegen.constants import Check, Flaw
from proofmill_kernels.devices import HostArray
from proofmill_kernels.params import Group


class CheckRecord:
    """A record of the curve and subgroup checks of `count` points, all of which have passed `passed` to begin with.

    Points never change, so none needs the same check twice. Its methods may be called from many threads.
    """

    def __init__(self, group: Group, count: int, passed: Check) -> None:
        self._group = group
        self._count = count
        self._examined: dict[Check, list[int]] = {Check.CURVE: [], Check.SUBGROUP: []}
        """For each check, the ranges that have been through it, as their sorted starts and stops."""
        self._flaws: HostArray | None = None
        """A Flaw or 0 for each point, once any has been found."""
        self._lock = threading.Lock()
        self._mark(range(count), passed)
        self._is_sound = not self.unexamined(range(count), Check.SUBGROUP)
        """Whether all had passed every check to begin with, as stored bases usually have."""

    def unexamined(self, span: range, check: Check) -> range:
        """Returns the shortest range that holds every point of `span` that has not been through the check."""
        if check == Check.NONE:
            return range(0)
        with self._lock:
            edges = self._examined[check]
            # An odd number of edges before a place means that it lies in an examined range.
            before, until = bisect_right(edges, span.start), bisect_left(edges, span.stop)
            return range(edges[before] if before % 2 else span.start, edges[until - 1] if until % 2 else span.stop)

    def record(self, span: range, check: Check, flaws: HostArray) -> None:
        """Notes that the points of `span` have been through the check, which gave a Flaw or 0 for each."""
        with self._lock:
            if flaws.any():
                if self._flaws is None:
                    self._flaws = np.zeros(self._count, np.uint8)
                # A weaker check must not erase what a stronger one found.
                np.copyto(self._flaws[span.start : span.stop], flaws, where=flaws != 0)
            self._mark(span, check)

    def flaws(self, span: range, check: Check) -> HostArray:
        """Returns the Flaw or 0 that the check has found in each point of `span`, or nothing if it has found none."""
        if self._flaws is None or check == Check.NONE:
            return np.zeros(0, np.uint8)
        flaws = self._flaws[span.start : span.stop]
        if check == Check.CURVE:
            flaws = np.where(flaws == Flaw.OFF_CURVE, flaws, np.uint8(0))
        return flaws if flaws.any() else flaws[:0]

    def passed(self, span: range) -> Check:
        """Returns the strongest check that every point of `span` is known to pass."""
        if self._is_sound:
            return Check.SUBGROUP
        strongest_first = sorted(Check, reverse=True)
        return next(c for c in strongest_first if not self.unexamined(span, c) and not self.flaws(span, c).size)

    def _mark(self, span: range, check: Check) -> None:
        if check == Check.CURVE and self._group.endomorphism is None:
            check = Check.SUBGROUP  # which is the whole curve
        for implied, edges in self._examined.items():
            if span and implied <= check:
                before, until = bisect_left(edges, span.start), bisect_right(edges, span.stop)
                edges[before:until] = [span.start] * (before % 2 == 0) + [span.stop] * (until % 2 == 0)
