"""The benchmark of the NTT against sppark's, both in this process and with the data on the device."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks import peers
from benchmarks.timing import RUNS, Row
from proofmill_kernels.codegen.constants import Ntt
from proofmill_kernels.devices import Buffer, discover
from proofmill_kernels.devices.compile_cache import CompileCache
from proofmill_kernels.ops.ntt import Domain, NttPasses, twiddles
from proofmill_kernels.ops.vectors import RawUpload
from proofmill_kernels.params import FIELDS, Field
from proofmill_kernels.runtime import CallBudget, Engine, Task
from proofmill_kernels.selftest.plans import Steps
from proofmill_server.core.config import load_settings

# As benchmarks/sppark/Makefile orders each field's output.
_ORDERS = {"bn254.fr": Ntt.REVERSE_OUTPUT, "babybear": Ntt(0)}
_MOST_RESULT_BYTES = 2 << 30


def beside_sppark(log_sizes: tuple[int, ...] = (16, 18, 20, 22, 24)) -> Iterator[Row]:
    """Times each from its first launch to the end of a wait. Every result of ours must equal sppark's."""
    with Engine(discover("cuda")[0], CompileCache(load_settings().kernel_cache)) as engine:
        for field in map(FIELDS.__getitem__, _ORDERS):
            for log_size in log_sizes:
                values = np.random.default_rng(0).integers(0, 2**32, (1 << log_size, field.words), np.uint32)
                values[:, -1] %= field.modulus >> 32 * (field.words - 1)
                runs = min(3 * RUNS, _MOST_RESULT_BYTES // values.nbytes - 1)
                sppark, expected = peers.sppark_ntt(field.name, values, 3 * RUNS)
                ours = partial(_median_ms, engine, field, values, expected, runs)
                row = {"group": field.name, "log_size": log_size, "sppark": sppark}
                yield row | {"launched": ours(is_replayed=False), "replayed": ours(is_replayed=True)}


def _median_ms(
    engine: Engine, field: Field, values: np.ndarray, expected: np.ndarray, runs: int, *, is_replayed: bool
) -> float:
    times: list[float] = []
    domain = Domain.of(field, len(values))
    transform = NttPasses(field, domain.bits, len(values), _ORDERS[field.name], engine.traits)

    def steps(task: Task) -> Buffer:
        source = RawUpload(field, values.tobytes()).run(task)
        data, spare, *results = (task.allocate(values.nbytes) for _ in range(3 + runs))
        out = spare if _ORDERS[field.name] else data
        queue: Callable[[], None] = partial(transform.run, task, (data, data, out), table)
        task.stream.copy(data, source)
        queue()  # which loads the kernels
        graph = task.stream.capture([lambda stream: queue()])
        launch: Callable[[], Any] = partial(graph.launch, task.stream) if is_replayed else queue
        for result in results:
            task.stream.copy(data, source)
            task.stream.synchronize()
            started = time.perf_counter()
            launch()
            task.stream.synchronize()
            times.append(1e3 * (time.perf_counter() - started))
            task.stream.copy(result, out)
        # Checked afterwards, since sppark's runs also follow each other with only a copy between.
        if not all(np.array_equal(task.read(result).view(np.uint32), expected.ravel()) for result in results):
            raise AssertionError("a timed run gave a wrong result")
        graph.close()
        return source.view(0, 0)

    with twiddles(engine, domain, CallBudget()) as table:
        engine.run(Steps(steps, (5 + runs) * values.nbytes))
    return statistics.median(times[1:])
