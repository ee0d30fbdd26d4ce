"""A worker's hold on one witness process."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from typing import Any

from proofmill import Internal, ResourceExhausted
from proofmill_kernels.errors import InvalidInput
from proofmill_kernels.runtime import CallBudget
from proofmill_server.witness.messages import Channel, ProcessSettings

# What Python and the C compiler need. The rest may hold the worker's credentials.
_INHERITED = "PATH", "PYTHON", "CC", "LD_LIBRARY_PATH", "TMPDIR", "LANG", "LC_", "HOME", "CONDA_"
_EXIT_SECONDS = 1
# A small witness fits whole, and so is not passed by turns.
_BUFFER_BYTES = 1 << 20


class Child:
    """A witness process. It serves only one tenant, so a circuit that broke out would find no other's data."""

    def __init__(self, tenant: object, settings: ProcessSettings) -> None:
        self.tenant = tenant
        self.idle_since = time.monotonic()
        ours, theirs = socket.socketpair()
        theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        self._channel = Channel(ours)
        environment = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.process", str(theirs.fileno()), json.dumps(settings)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=environment | {"OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # so that a signal to the service lets its calls finish
            )

    @property
    def is_closed(self) -> bool:
        return self._process.returncode is not None

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(
        self,
        head: dict[str, Any],
        payload: memoryview,
        descriptor: int,
        target: memoryview,
        seconds: float,
        budget: CallBudget,
    ) -> dict[str, Any]:
        """Returns the answer's head, after filling `target` with its payload.

        The process is killed unless it answers, within `seconds` and before the call ends.
        """
        channel, is_answered = self._channel, False
        channel.deadline = min(time.monotonic() + seconds, budget.deadline)
        try:
            with budget.token.on_cancel(lambda error: self._process.kill()):
                channel.send(head, payload, descriptor)
                answer, nbytes = channel.receive_into(target)
                if nbytes != (0 if answer.keys() & {"refusal", "failure"} else target.nbytes):
                    raise EOFError
            is_answered = not budget.token.is_cancelled
        except TimeoutError:
            budget.check()
            message = f"the circuit took more than {seconds:g} s (PROOFMILL_WITNESS_SECONDS)"
            raise InvalidInput(message, "LIMIT_EXCEEDED") from None
        except (EOFError, OSError):
            budget.check()
            raise self._death() from None
        finally:
            self.idle_since = time.monotonic()
            if not is_answered:
                self.close()
        if "failure" in answer:
            raise Internal(f"the witness process failed: {answer['failure']}", "WITNESS_PROCESS_FAILED")
        if "refusal" in answer:
            raise InvalidInput(*answer["refusal"])
        return answer

    def close(self) -> None:
        with self._process, self._channel.socket:
            self._process.kill()

    def _death(self) -> Exception:
        try:
            status = self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            status = 0
        if status >= 0:
            return Internal("the witness process ended; the service's log may say why", "WITNESS_PROCESS_FAILED")
        message = f"the circuit's process was ended by {signal.strsignal(-status)!r}, most likely for want of memory"
        return ResourceExhausted(message, "CIRCUIT_FAILED")
