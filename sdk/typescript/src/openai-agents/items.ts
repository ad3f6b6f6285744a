// Which items of a conversation belong together. Python's items, which a shared space may hold, spell the id `call_id`.

export interface Item {
  type?: string;
  role?: string;
  callId?: string | null;
  call_id?: string | null;
}

const callId = (item: Item) => item.callId ?? item.call_id;
const isCall = (item: Item) => Boolean(callId(item)) && /_call$|^program$/.test(item.type ?? "");
const isOutput = (item: Item) => Boolean(callId(item)) && /_(output|result)$/.test(item.type ?? "");

/** Leaves out each output whose call was cut off, since the API refuses it. */
export function withoutOrphans(items: Item[]): Item[] {
  const calls = new Set(items.filter(isCall).map(callId));
  return items.filter((item) => !isOutput(item) || calls.has(callId(item)));
}

/** Leaves out each turn that has a withheld item, which is undefined. A turn starts at a user's message. */
export function wholeTurns(items: (Item | undefined)[]): Item[] {
  const turns: (Item | undefined)[][] = [[]];
  for (const item of items) {
    if (item?.role === "user") turns.push([]);
    turns.at(-1)?.push(item);
  }
  const kept = withoutOrphans(turns.filter((turn): turn is Item[] => !turn.includes(undefined)).flat());
  // A user may speak between a call and its output, so a call can lose its output to a later turn.
  const answered = new Set(kept.filter(isOutput).map(callId));
  return kept.filter((item) => !isCall(item) || answered.has(callId(item)));
}

/**
 * Turns bytes into base64, the other form that the SDK takes for a file or an image. Half a surrogate pair, which
 * cutting a tool's output can leave, becomes U+FFFD, since the server would refuse the whole turn for it.
 */
export function storable(value: unknown): unknown {
  if (typeof value === "string") return value.replace(/\p{Surrogate}/gu, "\ufffd");
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (Array.isArray(value)) return value.map(storable);
  if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, storable(field)]));
}
