"""Hot reloading of secrets, so that a rotation needs no restart."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

from proofmill import InvalidInput
from proofmill_server.security import sources
from proofmill_server.security.sources import Unreadable, Versions, bad_secret
from proofmill_server.telemetry import metrics

logger = logging.getLogger(__name__)

T = TypeVar("T")

_LEAST_PAUSE_SECONDS = 1


class Reloading(Generic[T]):
    """A value that is built from secret settings, and rebuilt in the background when they change.

    `build` gets each setting's versions. If reading or building fails, the last good value stays in use.
    """

    def __init__(
        self, name: str, references: Mapping[str, str], build: Callable[[Mapping[str, Versions]], T], seconds: float
    ) -> None:
        self._name = name
        self._references = references
        self._build = build
        self._seconds = seconds
        self._refreshed = time.monotonic()
        self._is_wanted = self._is_closed = False
        self._changed = threading.Condition()
        try:
            self._versions = self._read()
            self.value: T = build(self._versions)
        except Unreadable as error:
            raise InvalidInput(str(error), "INVALID_SETTING") from None
        self.can_change = not all(map(sources.is_literal, references.values()))
        if self.can_change:
            self._record(failed=False)
            threading.Thread(target=self._keep_fresh, name=f"refresh-{name}", daemon=True).start()

    def refresh(self, timeout: float) -> bool:
        """Waits for the sources to be read again, at most once a second, and returns whether they were in time."""
        asked = time.monotonic()
        with self._changed:
            self._is_wanted = True
            self._changed.notify_all()
            return self._changed.wait_for(lambda: self._refreshed > asked or self._is_closed, timeout)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _keep_fresh(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_wanted or self._is_closed, self._seconds)
                self._changed.wait_for(
                    lambda: self._is_closed, self._refreshed + _LEAST_PAUSE_SECONDS - time.monotonic()
                )
                if self._is_closed:
                    return
                began, self._is_wanted = time.monotonic(), False
            self._refresh_now()
            with self._changed:
                self._refreshed = began
                self._changed.notify_all()

    def _refresh_now(self) -> None:
        try:
            if (versions := self._read()) != self._versions:
                is_new = any(versions[name].current != known.current for name, known in self._versions.items())
                self.value, self._versions = self._build(versions), versions
                logger.info("%s: %s", self._name, "a new value is in use" if is_new else "its previous value changed")
        except Exception as error:  # whatever it is, the refreshing must go on
            cause = error if isinstance(error, Unreadable) else type(error).__name__
            logger.warning("%s: keeping the last good value, since %s", self._name, cause)
            self._record(failed=True)
        else:
            self._record(failed=False)

    def _read(self) -> dict[str, Versions]:
        versions = {}
        for setting, reference in self._references.items():
            try:
                versions[setting] = sources.read(reference)
            except Unreadable as error:
                raise bad_secret(setting, str(error)) from None
        return versions

    def _record(self, *, failed: bool) -> None:
        metrics.SECRET_STALE.labels(self._name).set(failed)
        metrics.SECRET_REFRESH_FAILURES.labels(self._name).inc(failed)
