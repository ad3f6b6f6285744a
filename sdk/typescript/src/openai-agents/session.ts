import { createHash, randomUUID } from "node:crypto";
import type { AgentInputItem, Session } from "@openai/agents-core";
import { connect, reportWithheld, type AdapterOptions } from "../adapter.js";
import type { Client } from "../client.js";
import { ConflictError, NotFoundError } from "../errors.js";
import { parts } from "../json.js";
import { MAX_COUNT, segments, type Step } from "../types.js";
import { wholeTurns, storable, withoutOrphans, type Item } from "./items.js";

export interface MemvouchSessionOptions extends AdapterOptions {
  /** By default, a new one. */
  sessionId?: string;
}

/** A conversation's history, in place of MemorySession. It is kept in a space under `prefix`. */
export class MemvouchSession implements Session {
  readonly #id: string;
  readonly #space: string[];
  readonly #client: Client;
  readonly #onWithheld: AdapterOptions["onWithheld"];

  constructor(options: MemvouchSessionOptions = {}) {
    this.#id = options.sessionId ?? randomUUID();
    this.#space = [...segments(options.prefix ?? []), "openai.sessions", segment(this.#id)];
    // A history holds whatever tools returned, so it is labelled external and read apart from other sessions.
    this.#client = connect(options).session(`openai.sessions:${segment(this.#id)}`);
    this.#onWithheld = options.onWithheld;
  }

  async getSessionId(): Promise<string> {
    return this.#id;
  }

  /** Returns the latest items, oldest first. */
  async getItems(limit = Infinity): Promise<AgentInputItem[]> {
    return limit > 0 ? ((await this.#latest(limit)) as AgentInputItem[]) : [];
  }

  async addItems(items: AgentInputItem[]): Promise<void> {
    const space = this.#space;
    await this.#batch(items.map((item) => ({ write: { space, value: storable(item), payload: true, origin: "external" } })));
  }

  async popItem(): Promise<AgentInputItem | undefined> {
    for (;;) {
      const { value: newest } = await this.#client.list({ space: this.#space, newest: true, limit: 1 }).next();
      if (!newest) return undefined;
      try {
        await this.#client.delete({ id: newest.id, origin: "external", if_version: newest.version });
        return newest.value as AgentInputItem;
      } catch (error) {
        // Either of these means that another caller popped it.
        if (!(error instanceof NotFoundError || error instanceof ConflictError)) throw error;
      }
    }
  }

  async clearSession(): Promise<void> {
    const steps: Step[] = [];
    for await (const { id } of this.#client.list({ space: this.#space, newest: true, limit: MAX_COUNT })) {
      steps.push({ delete: { id }, if_present: true });
    }
    await this.#batch(steps);
  }

  async #batch(steps: Step[]): Promise<void> {
    for (const part of parts(steps)) await this.#client.batch(part);
  }

  async #latest(limit: number): Promise<Item[]> {
    const items: Item[] = [];
    for await (const page of this.#client.pages({ space: this.#space, newest: true, limit: Math.min(limit, MAX_COUNT) })) {
      if (page.withheld_count) return this.#latestAroundWithheld(limit);
      items.push(...page.memories.map((memory) => memory.value as Item));
      if (items.length > limit || (items.length === limit && page.next)) return withoutOrphans(items.slice(0, limit).reverse());
    }
    return items.reverse();
  }

  /** Only a list of everything says where the withheld items lie. */
  async #latestAroundWithheld(limit: number): Promise<Item[]> {
    const items: (Item | undefined)[] = [];
    for await (const memory of this.#client.list({ space: this.#space, all: true, limit: MAX_COUNT })) {
      if (memory.status !== "deleted") items.push(memory.withheld ? undefined : (memory.value as Item));
    }
    const where = `the session ${JSON.stringify(this.#id)}, with their turns`;
    await reportWithheld(items.filter((item) => !item).length, where, this.#onWithheld);
    return withoutOrphans(wholeTurns(items).slice(-limit));
  }
}

/** Makes any id fit one segment of a space. */
function segment(id: string): string {
  if (id && Buffer.byteLength(id) <= 512 && !id.startsWith("sha256:")) return id;
  return `sha256:${createHash("sha256").update(id).digest("hex")}`;
}
