import { invalid } from "./errors.js";

/** This is an integer. A `number` must be a safe integer, and a string is in decimal or starts with `0x`. */
export type Numeric = string | number | bigint;

/** This is the value of an input signal: an integer, an array, or a bus. */
export type Signal =
  Numeric | boolean | (ArrayBufferView & ArrayLike<number | bigint>) | readonly Signal[] | CircuitSignals;

/** These are a circuit's inputs by name, as in input.json. */
export interface CircuitSignals {
  readonly [name: string]: Signal;
}

/** Returns input.json. `JSON.stringify` alone would turn NaN into null, and leave undefined out. */
export function inputJson(input: CircuitSignals): Blob {
  return new Blob([JSON.stringify(exact(input, "input"))]);
}

/** Returns a value as a bigint. Its errors name its place and never quote it, since it may be a secret. */
export function integer(value: unknown, place: string): bigint {
  if (typeof value === "number" && Number.isInteger(value) && !Number.isSafeInteger(value)) {
    throw invalid(
      "VALUE_OUT_OF_RANGE",
      `${place} is past 2^53 - 1 and may have been rounded; pass a bigint or a string`,
    );
  }
  if (typeof value === "bigint" || Number.isSafeInteger(value) || typeof value === "string") {
    try {
      return BigInt(value as Numeric);
    } catch {
      // Its own error quotes the string.
    }
  }
  throw invalid("TYPE_MISMATCH", `${place} is ${value === undefined ? "undefined" : "not an integer"}`);
}

function exact(value: unknown, place: string): unknown {
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
    return Array.from(value as ArrayLike<unknown>, (item, index) => exact(item, `${place}[${index}]`));
  }
  if (Object.prototype.toString.call(value) === "[object Object]") {
    const members = Object.entries(value as object);
    return Object.fromEntries(members.map(([name, member]) => [name, exact(member, `${place}.${name}`)]));
  }
  return integer(value, place).toString();
}
