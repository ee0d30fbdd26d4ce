"""A shape that has been seen is replayed: with the same results and errors, and with next to no work on the host."""

import gc
import threading
import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import accumulate, product
from operator import mul, sub
from random import Random

import numpy as np
import pytest

from proofmill_kernels.devices.memory import Allocation
from proofmill_kernels.errors import Cancelled, InvalidInput
from proofmill_kernels.ops import field
from proofmill_kernels.ops.encodings import Encoding
from proofmill_kernels.ops.kzg.division import SyntheticDivision
from proofmill_kernels.ops.msm import Bases, Msm, chunks, rounds
from proofmill_kernels.ops.msm.tables import BuildTables
from proofmill_kernels.ops.ntt import Domain, Ntt, twiddles
from proofmill_kernels.ops.scalars import Scalars
from proofmill_kernels.ops.transfer import Download, codec, download, upload
from proofmill_kernels.ops.vectors import Joined, Keep, Rotation, Window, kept
from proofmill_kernels.params import GROUPS
from proofmill_kernels.runtime import CallBudget, HostBytes, Replayable, Shape, recorder, recordings
from proofmill_kernels.runtime.recording import Recording
from proofmill_kernels.runtime.stream_pair import StreamPair
from proofmill_server.resources.buffers import Arriving, HostBuffer
from tests.reference.curves import CURVES
from tests.reference.encodings import encode_points
from tests.support import eventually, known_points, reference_msm

NAME, COUNT = "bn254.g1", 40
GROUP, CURVE = GROUPS[NAME], CURVES[NAME]
FIELD = GROUP.scalar
POINTS, LOGARITHMS = known_points(NAME, COUNT)
RUNS = ("directly", "recording", "replaying", "replaying again")


@pytest.fixture(autouse=True)
def room_for_recordings(engine, monkeypatch):
    """Each test starts with no shape seen, and with more room than so small an engine would give to recordings."""
    engine.memory.trim()
    engine.recordings = recordings.Recordings(engine.device, engine.memory, engine.host_memory, engine.admission)
    monkeypatch.setattr(recordings, "_SINGLE_SHARE", 4)
    monkeypatch.setattr(recordings, "_IDLE_SHARE", 1)


@pytest.fixture
def calls(monkeypatch):
    """Counts how often plans are sized, recorded and replayed."""
    counts = Counter()
    for owner, name in [(rounds.Round, "__init__"), (Recording, "record"), (Recording, "replay")]:
        count_calls(monkeypatch, counts, owner, name)
    return counts


def count_calls(monkeypatch, counts, owner, name):
    original = getattr(owner, name)

    def counted(*arguments, **keywords):
        counts[name] += 1
        return original(*arguments, **keywords)

    monkeypatch.setattr(owner, name, counted)


@contextmanager
def resident_bases(engine, points=POINTS):
    data = HostBytes.of(encode_points(CURVE, points, "le"))
    with kept(engine, upload(GROUP, data, Encoding.LE, "bases"), CallBudget()) as resident:
        yield Bases(resident)


@pytest.fixture
def bases(engine):
    with resident_bases(engine) as bases:
        yield bases
    assert not engine.recordings
    assert engine.host_memory.reserved == 0


def draw(seed, count=COUNT):
    rng = Random(seed)
    return [rng.randrange(CURVE.r) for _ in range(count)]


def packed(values):
    return b"".join(value.to_bytes(32, "little") for value in values)


def scalars(values, label="scalars", encoding=Encoding.LE):
    data = values if isinstance(values, HostBytes) else HostBytes.of(packed(values))
    return Scalars.packed(FIELD, data, encoding, 32, label)


def expected(values, logarithms=LOGARITHMS):
    return [encode_points(CURVE, [reference_msm(NAME, logarithms, values)], "le")]


def check_msms(engine, bases, *items, logarithms=LOGARITHMS):
    results = engine.run(Msm(engine, [bases], [scalars(item) for item in items]))
    assert results == [expected(item, logarithms) for item in items]


@pytest.mark.parametrize("lengths", [[COUNT], [COUNT] * 3, [COUNT, 0, 3, COUNT - 1]], ids=str)
@pytest.mark.parametrize("staged_bytes", [0, 1 << 20], ids=["uploaded", "staged"])
def test_each_run_gives_the_result_of_its_own_input(engine, bases, calls, monkeypatch, lengths, staged_bytes):
    monkeypatch.setattr(recorder, "STAGED_BYTES", staged_bytes)
    monkeypatch.setattr(chunks, "_SHORTEST_CHUNK", 25)
    for run in RUNS:
        check_msms(engine, bases, *(draw(f"{run} {i}", length) for i, length in enumerate(lengths)))
    assert (calls["record"], calls["replay"]) == (1, 3)


def test_a_replay_allocates_nothing_launches_once_and_waits_once(engine, bases, calls, monkeypatch):
    for run in RUNS[:2]:
        check_msms(engine, bases, draw(run))
    calls.clear()
    (streams,) = engine._idle_streams[-1:]
    count_calls(monkeypatch, calls, Allocation, "__init__")
    with engine.device.activated():
        graph = streams.stream.capture([lambda stream: stream.fill(streams._error_flags, 0xFFFFFFFF)])
        graph.close()
    monkeypatch.setattr(type(graph), "launch", counting_graphs(calls, streams, type(graph).launch))
    monkeypatch.setattr(streams, "stream", Counted(streams.stream, calls))
    monkeypatch.setattr(StreamPair, "drain", lambda streams: None)  # which finds the streams idle
    check_msms(engine, bases, draw(0))
    assert calls == {"replay": 1, "graph": 1, "stream.synchronize": 1}


def counting_graphs(calls, streams, launch):
    stream = streams.stream
    return lambda graph, _: (calls.update(["graph"]), launch(graph, stream))


class Counted:
    def __init__(self, stream, calls):
        self._stream, self._calls = stream, calls

    def __getattr__(self, name):
        self._calls[f"stream.{name}"] += 1
        return getattr(self._stream, name)


def test_tables_and_ranges_of_bases_are_shapes_of_their_own(engine, bases):
    built = engine.run(BuildTables(engine, [bases.points._vector], 16))
    with built.allocation:
        for run in RUNS:
            for start, table in [(0, None), (7, None), (0, *built.tables), (7, *built.tables)]:
                part = Bases(bases.points.slice(start, 30), table)
                check_msms(engine, part, draw(run, 30), logarithms=LOGARITHMS[start:])
        assert len(engine.recordings) == 4
    assert len(engine.recordings) == 2


def test_the_encodings_are_part_of_the_shape(engine, bases):
    for run, given, wanted in product(RUNS[:3], ["le", "be"], ["le", "be"]):
        data = HostBytes.of(b"".join(value.to_bytes(32, {"le": "little", "be": "big"}[given]) for value in draw(run)))
        (result,) = engine.run(Msm(engine, [bases], [scalars(data, encoding=Encoding(given))], Encoding(wanted)))
        assert result == [encode_points(CURVE, [reference_msm(NAME, LOGARITHMS, draw(run))], wanted)]


def test_resident_scalars_may_lie_anywhere(engine, bases, calls):
    with ExitStack() as holds:
        for number, run in enumerate(RUNS):
            values = draw(run, COUNT + number)
            source = upload(FIELD, HostBytes.of(packed(values)), Encoding.LE, "scalars")
            item = Scalars.resident(FIELD, holds.enter_context(kept(engine, source, CallBudget())).slice(number, COUNT))
            assert engine.run(Msm(engine, [bases], [item])) == [expected(values[number:])]
    assert (calls["record"], calls["replay"], len(engine.recordings)) == (1, 3, 1)


def test_an_input_that_is_given_twice_is_not_taken_for_the_rule(engine, bases):
    twice = scalars(draw(0))
    for _ in RUNS:
        assert engine.run(Msm(engine, [bases], [twice, twice])) == [expected(draw(0))] * 2
    check_msms(engine, bases, draw(1), draw(2))
    assert engine.run(Msm(engine, [bases], [twice, twice])) == [expected(draw(0))] * 2


def test_bad_input_fails_its_own_item_of_its_own_run(engine, bases, calls):
    for number, run in enumerate(RUNS):
        items = [draw(run), draw(number), draw(run, COUNT + 1)]
        items[number % 2][number] = CURVE.r
        given = [scalars(item, f"items[{i}]", Encoding.MONTGOMERY) for i, item in enumerate(items)]
        results = engine.run(Msm(engine, [bases], given))
        error = results[number % 2]
        assert (error.reason, error.label, error.index) == ("VALUE_OUT_OF_RANGE", f"items[{number % 2}]", number)
        assert results[1 - number % 2] == expected([value * pow(2, -256, CURVE.r) for value in items[1 - number % 2]])
        assert results[2].reason == "WRONG_LENGTH"
    assert calls["replay"] == 3


def test_recordings_end_with_their_bases(engine):
    for turn in range(2):
        with resident_bases(engine, POINTS[turn:] + POINTS[:turn]) as bases:
            for run in RUNS:
                check_msms(engine, bases, draw(run), logarithms=LOGARITHMS[turn:] + LOGARITHMS[:turn])
            assert len(engine.recordings) == 1
        assert not engine.recordings


def test_a_recording_keeps_no_input_alive(engine, bases):
    references = []
    for run in RUNS:
        data = HostBytes(np.array(bytearray(packed([*draw(run, COUNT - 1), CURVE.r]))))
        references.append(weakref.ref(data.array))
        assert isinstance(
            engine.run(Msm(engine, [bases], [scalars(data, encoding=Encoding.MONTGOMERY)]))[0], InvalidInput
        )
    del data
    gc.collect()
    assert [reference() for reference in references] == [None] * len(RUNS)


@pytest.mark.parametrize("pool", ["memory", "host_memory"])
def test_a_recording_gives_way_to_whoever_needs_its_memory(engine, bases, monkeypatch, pool):
    pool = getattr(engine, pool)
    monkeypatch.setattr(engine.host_memory, "limit", 1 << 20)
    reserved = pool.reserved
    for run in RUNS:
        check_msms(engine, bases, draw(run))
    assert (len(engine.recordings), pool.reserved) == (1, reserved)
    with ExitStack() as holds:
        for nbytes in (1 << bit for bit in range(30, 8, -1)):
            if pool.try_reserve(nbytes):
                holds.enter_context(pool.allocate(nbytes))
        assert not engine.recordings
        if pool is engine.host_memory:
            check_msms(engine, bases, draw(0))
    check_msms(engine, bases, draw(1))
    assert len(engine.recordings) == 1


@pytest.mark.parametrize("bound", ["_MOST_IDLE", "_MOST_SHAPES"])
def test_the_least_recently_used_recordings_go(engine, bases, calls, monkeypatch, bound):
    monkeypatch.setattr(recordings, bound, 2)
    for length in (1, 1, 2, 2, 1, 3, 3):
        check_msms(engine, bases, draw(0, length))
    assert (len(engine.recordings), calls["record"]) == (2, 3)
    check_msms(engine, bases, draw(1, 1))
    assert calls["record"] == 3


def test_concurrent_calls_get_recordings_of_their_own(engine, bases, calls, monkeypatch):
    check_msms(engine, bases, draw(0))
    together, finish = threading.Barrier(3, timeout=60), Msm.finish
    monkeypatch.setattr(Msm, "finish", lambda *arguments: (together.wait(), finish(*arguments))[1])
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda seed: check_msms(engine, bases, draw(seed)), range(12)))
    assert (calls["record"], calls["replay"], len(engine.recordings)) == (3, 12, 3)


@pytest.mark.parametrize("ending", ["the rest arrives", "the call is cancelled"])
def test_a_replay_computes_while_its_input_arrives(engine, bases, calls, monkeypatch, ending):
    for module in (recorder, recordings):
        monkeypatch.setattr(module, "STAGED_BYTES", 0)
    monkeypatch.setattr(chunks, "_SHORTEST_CHUNK", 10)
    for run in RUNS:
        content, budget, awaited = memoryview(packed(draw(run))), CallBudget(), []
        with engine.allocate_host(content.nbytes) as allocation, ThreadPoolExecutor(1) as thread:
            buffer = HostBuffer(allocation, content.nbytes)
            data = Arriving(buffer, 0, content.nbytes, 60)
            wait_for = data.wait_for
            data.wait_for = lambda *arguments, log=awaited, wait=wait_for: (log.append(arguments[0]), wait(*arguments))
            buffer.write(0, content[: 25 * 32])
            result = thread.submit(engine.run, Msm(engine, [bases], [scalars(data)]), budget)
            eventually(awaited.copy)
            assert awaited == [30 * 32]
            if run == "replaying" and ending == "the call is cancelled":
                budget.token.cancel()
                assert isinstance(result.exception(), Cancelled)
            else:
                buffer.write(25 * 32, content[25 * 32 :])
                assert result.result() == [expected(draw(run))]
    assert (calls["record"], calls["replay"]) == (1, 3)


def elements(values, label="values"):
    return upload(FIELD, HostBytes.of(packed(values)), Encoding.LE, label)


def evaluate(engine, expression):
    return FIELD.unpack(download(engine, expression, Encoding.LE).tobytes())


def horner(coefficients, x):
    return sum(coefficient * pow(x, i, CURVE.r) for i, coefficient in enumerate(coefficients))


# Those that differ only in a parameter stand side by side, since a key that lacked it would confuse them.
EXPRESSIONS = [
    (lambda a, b: field.Elementwise("mul", a, b), lambda a, b: map(mul, a, b)),
    (lambda a, b: field.Elementwise("sub", a, b), lambda a, b: map(sub, a, b)),
    (lambda a, b: field.Power(a, 5), lambda a, b: [x**5 for x in a]),
    (lambda a, b: field.Power(a, 6), lambda a, b: [x**6 for x in a]),
    (lambda a, b: field.Inverse(a), lambda a, b: [pow(x, -1, CURVE.r) for x in a]),
    (lambda a, b: field.RunningProduct(a), lambda a, b: accumulate(a, mul)),
    (lambda a, b: field.Dot(a, b), lambda a, b: [sum(map(mul, a, b))]),
    (lambda a, b: field.Evaluation(a, Window(b, 0, 1)), lambda a, b: [horner(a, b[0])]),
    (lambda a, b: field.Evaluation(a, Window(b, 1, 1)), lambda a, b: [horner(a, b[1])]),
    (lambda a, b: Joined([Rotation(a, 1), Window(b, 0, COUNT + 1)]), lambda a, b: [*a[1:], a[0], *b, 0]),
    (lambda a, b: Joined([Rotation(a, 2), Window(b, 0, COUNT + 1)]), lambda a, b: [*a[2:], *a[:2], *b, 0]),
]


@pytest.mark.parametrize("staged_bytes", [0, 1 << 20], ids=["downloaded", "fetched"])
def test_field_expressions_are_replayed_on_their_own_operands(engine, calls, monkeypatch, staged_bytes):
    for module in (recorder, codec):
        monkeypatch.setattr(module, "STAGED_BYTES", staged_bytes)
    for run in RUNS:
        a, b = draw(run), draw(run * 2)
        with kept(engine, elements(b), CallBudget()) as resident:
            for expression, reference in EXPRESSIONS:
                assert evaluate(engine, expression(elements(a), resident)) == [x % CURVE.r for x in reference(a, b)]
    assert calls["record"] == len(EXPRESSIONS)  # the powers share one, and the upload of b has one


def test_each_kept_result_is_a_vector_of_its_own(engine, calls):
    with ExitStack() as holds:
        divisions = [SyntheticDivision(elements(draw(x)), [x], COUNT) for x in range(4)]
        results = [holds.enter_context(kept(engine, division, CallBudget())) for division in divisions]
        assert calls["replay"] == 3
        remainders = [evaluate(engine, result.slice(COUNT, 1)) for result in results]
        assert remainders == [[horner(draw(x), x) % CURVE.r] for x in range(4)]
    with pytest.raises(InvalidInput, match="not below the modulus"):
        engine.run(Keep(SyntheticDivision(elements([CURVE.r] * COUNT), [1], COUNT)))
    assert engine.memory.reserved == 0


def test_ntts_are_replayed_until_their_twiddles_go(engine, calls):
    domain = Domain.of(FIELD, 8)
    with twiddles(engine, domain, CallBudget()) as table:
        for run, coset in product(RUNS, [1, 5, 7]):
            coefficients = draw(run, 8)
            values = [horner(coefficients, coset * domain.root**i) % CURVE.r for i in range(8)]
            for given, wanted, inverse in [(coefficients, values, False), (values, coefficients, True)]:
                ntt = Ntt(elements(given), 1, domain, table, engine.traits, inverse=inverse, coset=coset)
                assert evaluate(engine, ntt) == wanted
    assert (calls["record"], calls["replay"]) == (6, 18)
    assert engine.cache.evict_one()
    assert not engine.recordings


def test_a_replay_names_the_bad_operand_and_leaves_the_target_alone(engine, calls):
    for number, label in enumerate("abbab"):
        operands, target = {"a": draw(number), "b": draw(-number)}, np.zeros(32 * COUNT, np.uint8)
        operands[label][number] = CURVE.r
        total = field.Elementwise("add", *map(elements, operands.values(), operands))
        with pytest.raises(InvalidInput, match=rf"{label}\[{number}\] is not below the modulus"):
            engine.run(Download(total, Encoding.LE).into(target))
        assert not target.any()
    ones = [elements([1] * COUNT, label) for label in "ab"]
    assert evaluate(engine, field.Elementwise("add", *ones)) == [2] * COUNT
    assert calls["replay"] == 5


class Careless(Replayable):
    """A plan whose `queue` does what a replay could not repeat."""

    def __init__(self, action):
        self.action = action

    def shape(self):
        return Shape(self.action, [])

    def peak_bytes(self):
        return 512

    def cost(self):
        return 1

    def queue(self, task):
        self.action(task, task.allocate(4))

    def finish(self, task, queued):
        return None


@pytest.mark.parametrize("mistake", ["unnamed memory", "a plain upload", "an unnamed input", "a wait"])
def test_a_plan_that_a_replay_would_get_wrong_is_refused(engine, bases, mistake):
    plan = Careless(
        {
            "unnamed memory": lambda task, own: task.stream.copy(own, bases.points.buffer.view(0, 4)),
            "a plain upload": lambda task, own: task.stream.upload(own, np.zeros(4, np.uint8)),
            "an unnamed input": lambda task, own: task.receive(own, HostBytes.of(bytes(4))),
            "a wait": lambda task, own: task.read(own),
        }[mistake]
    )
    engine.run(plan)
    with pytest.raises(AssertionError, match="a recorded plan"):
        engine.run(plan)
