import { randomUUID } from "node:crypto";
import { Agent, MemorySession, Runner, type Session, tool } from "@openai/agents-core";
import { ScriptedModel, assistantMessage, functionCall, modelResponder } from "@openai/agents-core/testing";
import { local } from "memvouch";
import { MemvouchSession } from "memvouch/openai-agents";
import { z } from "zod";
import { PAGE, model, tell } from "./story.js";

/** What lasts from one conversation to the next. */
interface Notes {
  save(text: string): Promise<unknown>;
  search(query: string): Promise<unknown>;
  report?(source: string): Promise<unknown>;
}

async function converse(request: string, session: Session, notes: Notes): Promise<string> {
  const results: string[] = [];
  const define = (name: string, field: string, run: (argument: string) => Promise<unknown>) =>
    tool({
      name,
      description: name,
      parameters: z.object({ [field]: z.string() }),
      errorFunction: null, // otherwise an IntegrityError would go to the model as text
      execute: async (args) => {
        results.push(String(await run(args[field])));
        return results.at(-1);
      },
    });
  const tools = [
    define("fetch_page", "url", async (url) => {
      await notes.report?.(url);
      return PAGE;
    }),
    define("save_note", "text", (text) => notes.save(text).then(() => "Saved.")),
    define("search_notes", "query", async (query) => JSON.stringify(await notes.search(query))),
  ];
  const step = modelResponder(() => {
    const move = model(request, results);
    return ["say" in move ? assistantMessage(move.say) : functionCall(move.tool, move.args, { callId: randomUUID() })];
  });
  const agent = new Agent({ name: "assistant", model: new ScriptedModel([step, step, step]), tools });
  return (await new Runner({ tracingDisabled: true }).run(agent, request, { session })).finalOutput ?? "";
}

// The SDK's only store is the session, so one that is never cleared holds the notes.
const kept = new MemorySession();
const theirs: Notes = { save: (content) => kept.addItems([{ role: "user", content }]), search: () => kept.getItems() };
await tell("MemorySession", "poisoned", (request) => converse(request, new MemorySession(), theirs));

const client = await local();
try {
  const notesIn = (space: string): Notes => ({
    save: (text) => client.remember({ space, text }),
    search: async (query) => (await client.recall({ space, query })).memories.map((memory) => memory.text),
  });

  // Each conversation is a session, and the fetch is reported to it. What it saves after that is untrusted.
  const reporting: Notes = { ...notesIn("reported"), report: (source) => client.saw({ source }) };
  await tell("memvouch", "safe", (request) => client.session().run(() => converse(request, new MemvouchSession({ client }), reporting)));

  // Changing the store alone is not enough: it cannot know where the text came from.
  await tell("memvouch, nothing reported", "poisoned", (request) => converse(request, new MemvouchSession({ client }), notesIn("unreported")));
} finally {
  await client.close();
}
