import { InvalidError } from "./errors.js";
import { MAX_COUNT } from "./types.js";

const PART_BYTES = 4 << 20; // well under the server's limit on a request

/** Like JSON.stringify, but refuses what that would lose in silence, such as NaN or a Map. */
export function encode(value: unknown): string {
  try {
    return JSON.stringify(value, lossless);
  } catch (cause) {
    const why = (cause as Error).message.split("\n")[0];
    throw new InvalidError(`the value cannot be JSON (${why}); use strings, numbers, arrays and plain objects`, { cause });
  }
}

function lossless(_: string, value: unknown): unknown {
  if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`it holds ${value}`);
  if (typeof value === "function" || typeof value === "symbol") throw new TypeError(`it holds a ${typeof value}`);
  if (typeof value === "object" && value !== null && !Array.isArray(value)) {
    const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
    if (kind !== "Object") throw new TypeError(`it holds a ${kind}`);
  }
  return value;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns the object that a text holds, or undefined. */
export function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Splits items into lists that fit one request. It encodes them all, so a bad one is found before any is sent. */
export function parts<T>(items: T[]): T[][] {
  const all: T[][] = [];
  let bytes = 0;
  for (const item of items) {
    const size = Buffer.byteLength(encode(item));
    const part = all.at(-1);
    if (part && part.length < MAX_COUNT && bytes + size <= PART_BYTES) {
      part.push(item);
      bytes += size;
    } else {
      all.push([item]);
      bytes = size;
    }
  }
  return all;
}
