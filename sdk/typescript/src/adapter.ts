// What the adapters share.
import { Client } from "./client.js";
import { InvalidError, QuarantinedError, WithheldError } from "./errors.js";
import type { Space } from "./types.js";
import type { ClientOptions } from "./wire.js";

export interface AdapterOptions extends ClientOptions {
  /** In place of `url` and `token`. */
  client?: Client;
  /** The space that the adapter's spaces lie under. */
  prefix?: Space;
  /** Hears of what was withheld from a read. */
  onWithheld?: (error: WithheldError) => unknown;
}

export const NOT_THE_PRESET =
  "Under the `adapter` preset content checks only observe, bursts pass, and an application may replace its own keys. " +
  "If this store has another policy, make it with `memvouch init --preset adapter`, " +
  "or have an operator run `memvouch policy apply` on a file that says `preset: adapter`.";
const LIFTED_BY_THE_PRESET = ["lower_trust", "reserved_metadata", "write_burst"];

export function connect({ client, url, token, timeoutMs, retries }: AdapterOptions): Client {
  if (!client) return new Client({ url, token, timeoutMs, retries });
  if ((url ?? token ?? timeoutMs ?? retries) === undefined) return client;
  throw new InvalidError("an adapter takes a client, or the settings for one; give only one of the two");
}

/** Adds to the message that the policy is the cause, where the `adapter` preset would have let the call through. */
export function explained(error: QuarantinedError | WithheldError): Error {
  const reasons = error instanceof QuarantinedError ? error.memories.flatMap((memory) => memory.reasons) : error.reasons;
  if (reasons.some((reason) => !reason.observed && (reason.check || LIFTED_BY_THE_PRESET.includes(reason.code)))) {
    error.message += `. ${NOT_THE_PRESET}`;
  }
  return error;
}

export function warn(message: string): void {
  process.emitWarning(message, "MemvouchWarning");
}

/** Tells of memories that a list leaves out. */
export async function reportWithheld(count: number, where: string, callback: AdapterOptions["onWithheld"]): Promise<void> {
  if (!count) return;
  const error = new WithheldError(`${count} withheld from ${where}; see \`memvouch review list\``);
  if (callback) await callback(error);
  else warn(error.message);
}
