// One call's way to the server and back: outcomes, and when to try again.
import { setTimeout as sleep } from "node:timers/promises";
import { InvalidError, MemvouchError, OutcomeUnknownError, UnavailableError, refusal } from "./errors.js";
import { encode, parseObject } from "./json.js";

export interface ClientOptions {
  /** By default, MEMVOUCH_URL. */
  url?: string;
  /** By default, MEMVOUCH_TOKEN. */
  token?: string;
  /** For each attempt. By default, 30,000. */
  timeoutMs?: number;
  /** Attempts after the first. By default, 3. */
  retries?: number;
}

export interface Call {
  path: string;
  /** Without one, the call is a GET. */
  body?: object;
  /** A repeatable change has the same effect however often it is sent. */
  effect: "read" | "repeatable" | "once";
  /** A field that every answer has, which tells it from another server's JSON. */
  has?: string;
}

export function settings(options: ClientOptions): Required<ClientOptions> {
  const url = (options.url || process.env.MEMVOUCH_URL || "").trim().replace(/\/+$/, "");
  const token = (options.token || process.env.MEMVOUCH_TOKEN || "").trim();
  const { timeoutMs = 30_000, retries = 3 } = options;
  if (!url) throw new InvalidError("there is no server to call; give url, set MEMVOUCH_URL, or use local()");
  if (!/^https?:\/\/[^@?#]+$/i.test(url) || !URL.canParse(url)) {
    throw new InvalidError("the url is not a plain HTTP address; write it like http://127.0.0.1:7411");
  }
  if (!/^[!-~]+$/.test(token)) {
    throw new InvalidError(
      "the token is missing or malformed; give token or set MEMVOUCH_TOKEN, " +
        "with one from `memvouch principal add NAME --role ingest`",
    );
  }
  if (!(Number.isInteger(timeoutMs) && timeoutMs > 0 && timeoutMs < 2 ** 31 && Number.isInteger(retries) && retries >= 0)) {
    throw new InvalidError("timeoutMs or retries is out of range; give whole numbers, from 1 and from 0");
  }
  return { url, token, timeoutMs, retries };
}

/** Each attempt sends the same bytes, and so the same idempotency key. */
export async function send<T>(target: Required<ClientOptions>, call: Call): Promise<T> {
  const body = call.body && encode(call.body);
  let inDoubt = false;
  for (let failures = 0; ; failures++) {
    try {
      return (await attempt(target, call, body)) as T;
    } catch (failure) {
      if (!(failure instanceof UnavailableError || failure instanceof OutcomeUnknownError)) throw failure;
      inDoubt ||= failure instanceof OutcomeUnknownError && call.effect !== "read";
      if (failures >= target.retries || (inDoubt && call.effect === "once")) {
        const { message, cause } = failure;
        if (!inDoubt) throw new UnavailableError(message, { cause });
        const idempotencyKey = (call.body as { idempotency_key?: string }).idempotency_key;
        throw new OutcomeUnknownError(`the change may have been made: ${message}`, { cause, idempotencyKey });
      }
    }
    await sleep(Math.min(100 * 3 ** failures, 2000) * (0.75 + Math.random() / 2));
  }
}

async function attempt({ url, token, timeoutMs }: Required<ClientOptions>, call: Call, body?: string): Promise<object> {
  let status, text;
  try {
    const response = await fetch(url + call.path, {
      method: body === undefined ? "GET" : "POST",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body,
      redirect: "manual", // a memory goes to the address that was given, and to no other
      signal: AbortSignal.timeout(timeoutMs),
    });
    [status, text] = [response.status, await response.text()];
  } catch (error) {
    const cause = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    const detail = `${url} did not answer (${cause.message || cause.code}); check that \`memvouch serve\` runs`;
    throw new (neverSent(cause) ? UnavailableError : OutcomeUnknownError)(detail, { cause });
  }
  const reply = parseObject(text);
  if (reply && status < 300 && (!call.has || call.has in reply)) return reply;
  throw (reply && status >= 400 && refusal(reply)) || foreign(url, status);
}

function neverSent(error: NodeJS.ErrnoException): boolean {
  if (error instanceof AggregateError) return error.errors.every(neverSent);
  return error.syscall === "connect" || error.syscall === "getaddrinfo" || error.code === "UND_ERR_CONNECT_TIMEOUT";
}

/** Something else answered, such as a proxy. Its 404 must not look like a missing memory. */
function foreign(url: string, status: number): MemvouchError {
  const detail = `${url} answered HTTP ${status}, and not as memvouch does; check the address`;
  if (status === 429 || status === 503) return new UnavailableError(detail);
  return status >= 300 && status < 500 ? new MemvouchError(detail) : new OutcomeUnknownError(detail);
}
