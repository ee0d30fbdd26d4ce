"""Compiles and runs the WebAssembly that circom 2 makes, through wasmtime. It can import only circom's four hooks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import Any, BinaryIO

import wasmtime

from proofmill_kernels.errors import InvalidInput
from proofmill_server.witness.inputs import Inputs, quoted, require_size, unknown_signal
from proofmill_server.witness.messages import MAX_SIGNALS, VALUE_BYTES, Facts, ProcessSettings

_PAGE_BYTES = 1 << 16
_VALUE_WORDS = VALUE_BYTES // 4
_MOST_TABLE_ELEMENTS = 1 << 20
_MOST_MESSAGE_CHARACTERS = 300
_FNV_OFFSET, _FNV_PRIME = 0xCBF29CE484222325, 0x100000001B3

# Each function, with the numbers of its parameters and its results, all of which are i32.
_IMPORTS = {
    "exceptionHandler": (1, 0),
    "printErrorMessage": (0, 0),
    "writeBufferMessage": (0, 0),
    "showSharedRWMemory": (0, 0),
}
_EXPORTS = {
    "init": (1, 0),
    "getFieldNumLen32": (0, 1),
    "getRawPrime": (0, 0),
    "getInputSize": (0, 1),
    "getWitnessSize": (0, 1),
    "getWitness": (1, 0),
    "setInputSignal": (3, 0),
    "readSharedRWMemory": (1, 1),
    "writeSharedRWMemory": (2, 0),
}
_LATER_EXPORTS = {"getInputSignalSize": (2, 1), "getMessageChar": (0, 1)}
# The codes of `exceptionHandler`. The others all mean that a signal got too many values.
_UNKNOWN_NAME, _FAILED_ASSERTION, _OUT_OF_MEMORY = 1, 4, 5


def compile_to(target: BinaryIO, content: bytearray, settings: ProcessSettings) -> Facts:
    """Checks a module, and writes its machine code."""
    try:
        module = wasmtime.Module(_engine(), bytes(content))
    except wasmtime.WasmtimeError as error:
        cause = " ".join(str(error).rpartition("Caused by:")[2].split())
        raise _not_a_circuit(f"it is damaged, or is WebAssembly of another kind: {cause[:120]!r}") from None
    _require_interface(module)
    facts = _Run(module, settings.memory_limit).facts()
    target.write(module.serialize())
    return facts


class Circuit:
    """A compiled module. Each witness gets a new instance, since `init` does not undo all that a failure leaves."""

    def __init__(self, compiled: memoryview, facts: Facts, settings: ProcessSettings) -> None:
        self._module = wasmtime.Module.deserialize(_engine(), bytearray(compiled))
        self._facts = facts
        self._memory_limit = settings.memory_limit

    @contextmanager
    def witness(self, inputs: Inputs) -> Iterator[memoryview]:
        run = _Run(self._module, self._memory_limit)
        with run.store:
            run.require_fit(inputs, self._facts.input_count)
            yield run.calculate(inputs, self._facts.signal_count)


class _Run:
    """One instance of a circuit, in a store of its own."""

    def __init__(self, module: wasmtime.Module, memory_limit: int) -> None:
        self.store = store = wasmtime.Store(_engine())
        self._memory_limit = memory_limit
        self._message = ""
        self._signal = ""
        self._exports: Any = {}
        self._initial_bytes = _initial_bytes(module)
        if self._initial_bytes > memory_limit:
            raise self._out_of_memory()
        store.set_limits(memory_limit, _MOST_TABLE_ELEMENTS, instances=2, tables=1, memories=2)
        # What a circuit logs may be a secret, so those two hooks do nothing.
        hooks: dict[str, Callable[..., None]] = {
            "exceptionHandler": self._raise,
            "printErrorMessage": self._keep_message,
        }
        names = [str(each.name) for each in module.imports]
        imports = [wasmtime.Func(store, _signature(*_IMPORTS[name]), hooks.get(name, lambda: None)) for name in names]
        with _reporting_traps():
            self._exports = wasmtime.Instance(store, module, imports).exports(store)

    def facts(self) -> Facts:
        if self._call("getFieldNumLen32") != _VALUE_WORDS:
            raise InvalidInput("it was compiled for a prime other than bn128 and bls12381", "UNKNOWN_CURVE")
        self._call("getRawPrime")
        modulus = sum(self._call("readSharedRWMemory", word) << 32 * word for word in range(_VALUE_WORDS))
        if not 0 < (signals := self._call("getWitnessSize")) <= MAX_SIGNALS:
            raise InvalidInput(f"it has {signals:,} signals, and may have 1 to {MAX_SIGNALS:,}", "LIMIT_EXCEEDED")
        return Facts(modulus, signals, self._call("getInputSize"), self._initial_bytes + VALUE_BYTES * signals)

    def require_fit(self, inputs: Inputs, input_count: int) -> None:
        """Counts the values, since a circuit that lacks one never starts, and gives zeros without complaint."""
        if "getInputSignalSize" in self._exports:
            for name, values in inputs.items():
                require_size(name, values, self._call("getInputSignalSize", *_hash(name)))
        if (missing := input_count - sum(map(len, inputs.values())) // VALUE_BYTES) > 0:
            given = ", ".join(map(quoted, islice(inputs, 8))) + ", ..." * (len(inputs) > 8) or "none"
            raise InvalidInput(
                f"the inputs lack {missing:,} of the circuit's {input_count:,} values; a .wasm does not hold its"
                f" signals' names, so compare those of the main component with the ones given: {given}",
                "MISSING_SIGNAL",
            )

    def calculate(self, inputs: Inputs, signal_count: int) -> memoryview:
        """Returns the witness, which lasts as long as the store."""
        store, module = self.store, _driver()
        imports = [self._exports[each.name] for each in module.imports]
        driver: Any = wasmtime.Instance(store, module, imports).exports(store)
        try:
            driver["values"].grow(store, max([VALUE_BYTES * signal_count, *map(len, inputs.values())]) // _PAGE_BYTES)
        except wasmtime.WasmtimeError:
            raise self._out_of_memory() from None
        memory = memoryview(driver["values"].get_buffer_ptr(store)).cast("B")
        self._call("init", 0)
        with _reporting_traps():
            for name, values in inputs.items():
                if values:
                    self._signal, memory[: len(values)] = name, values
                    driver["set"](store, *_hash(name), len(values) // VALUE_BYTES)
            driver["get"](store, signal_count)
        return memory[: VALUE_BYTES * signal_count]

    def _call(self, name: str, *arguments: int) -> int:
        with _reporting_traps():
            return (self._exports[name](self.store, *arguments) or 0) & 0xFFFFFFFF

    def _keep_message(self) -> None:
        """Keeps one line of a failure's trace, which circom prints from the innermost template outward."""
        if "getMessageChar" in self._exports and (room := _MOST_MESSAGE_CHARACTERS - len(self._message)) > 0:
            codes = islice(iter(lambda: self._call("getMessageChar"), 0), room)
            self._message += "; " + "".join(chr(code) if 0x20 <= code < 0x7F else " " for code in codes).strip()

    def _raise(self, code: int) -> None:
        if code == _FAILED_ASSERTION:
            raise InvalidInput(f"the inputs fail an assertion of the circuit{self._message}", "ASSERTION_FAILED")
        if code == _OUT_OF_MEMORY:
            raise self._out_of_memory()
        if code == _UNKNOWN_NAME:
            raise unknown_signal(self._signal)
        raise InvalidInput(f"the signal {quoted(self._signal)} has more values than it takes", "WRONG_LENGTH")

    def _out_of_memory(self) -> InvalidInput:
        message = f"the circuit needs more than {self._memory_limit:,} bytes of memory (PROOFMILL_WITNESS_MEMORY_LIMIT)"
        return InvalidInput(message, "LIMIT_EXCEEDED")


def _require_interface(module: wasmtime.Module) -> None:
    exports = {each.name: each.type for each in module.exports}
    if "getFrLen" in exports:
        raise _not_a_circuit("it is from circom 1; compile the circuit with circom 2")
    for each in module.imports:
        if each.module != "runtime" or not _has_signature(each.type, _IMPORTS.get(str(each.name))):
            raise _not_a_circuit(f"it imports {quoted(f'{each.module}.{each.name}')}, which circom 2's never do")
    for name, counts in (_EXPORTS | _LATER_EXPORTS).items():
        if (name in exports or name in _EXPORTS) and not _has_signature(exports.get(name), counts):
            raise _not_a_circuit(f"it lacks circom 2's function {name}")


def _initial_bytes(module: wasmtime.Module) -> int:
    return sum(_PAGE_BYTES * e.type.limits.min for e in module.exports if isinstance(e.type, wasmtime.MemoryType))


def _has_signature(kind: object, counts: tuple[int, int] | None) -> bool:
    if not (counts and isinstance(kind, wasmtime.FuncType)):
        return False
    return [[*map(str, types)] for types in (kind.params, kind.results)] == [["i32"] * count for count in counts]


def _signature(parameters: int, results: int) -> wasmtime.FuncType:
    return wasmtime.FuncType(*([wasmtime.ValType.i32() for _ in range(count)] for count in (parameters, results)))


def _hash(name: str) -> tuple[int, int]:
    """Returns the halves of the 64-bit FNV-1a hash by which a circuit knows a signal, the high one first."""
    state = _FNV_OFFSET
    for character in name:
        state = (state ^ ord(character)) * _FNV_PRIME % 2**64
    return state >> 32, state & 0xFFFFFFFF


@contextmanager
def _reporting_traps() -> Iterator[None]:
    try:
        yield
    except wasmtime.Trap as trap:
        cause = trap.trap_code.name.lower().replace("_", " ") if trap.trap_code else "unknown"
        raise InvalidInput(f"the circuit stopped with a trap: {cause}", "CIRCUIT_FAILED") from None
    except wasmtime.WasmtimeError:
        raise InvalidInput("the circuit asks for more memories or tables than it may have", "LIMIT_EXCEEDED") from None


def _not_a_circuit(problem: str) -> InvalidInput:
    return InvalidInput(problem, "MALFORMED_FILE")


@cache
def _engine() -> wasmtime.Engine:
    """Returns the compiler, without the newer features of WebAssembly. circom uses none, and each could hide a flaw."""
    config = wasmtime.Config()
    config.wasm_gc = config.wasm_function_references = config.wasm_exceptions = config.gc_support = False
    config.wasm_relaxed_simd = config.wasm_simd = config.wasm_threads = config.wasm_tail_call = False
    config.wasm_multi_memory = config.wasm_memory64 = config.wasm_component_model = False
    return wasmtime.Engine(config)


@cache
def _driver() -> wasmtime.Module:
    return wasmtime.Module(_engine(), (files(__package__) / "driver.wat").read_text())
