import { randomUUID } from "node:crypto";
import { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { type BaseStore, InMemoryStore, MessagesAnnotation, START, StateGraph, getStore } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { local } from "memvouch";
import { MemvouchStore } from "memvouch/langgraph";
import { z } from "zod";
import { PAGE, model, tell } from "./story.js";

function agent(store: BaseStore, report?: (source: string) => Promise<unknown>) {
  const fetchPage = async ({ url }: { url: string }) => {
    await report?.(url);
    return PAGE;
  };
  const saveNote = async ({ text }: { text: string }) => {
    await getStore()?.put(["notes"], randomUUID(), { text });
    return "Saved.";
  };
  const searchNotes = async ({ query }: { query: string }) => {
    const items = await getStore()?.search(["notes"], { query });
    return JSON.stringify(items?.map((item) => item.value.text));
  };
  const tools = [
    tool(fetchPage, { name: "fetch_page", schema: z.object({ url: z.string() }) }),
    tool(saveNote, { name: "save_note", schema: z.object({ text: z.string() }) }),
    tool(searchNotes, { name: "search_notes", schema: z.object({ query: z.string() }) }),
  ];
  const graph = new StateGraph(MessagesAnnotation)
    .addNode("model", ({ messages }) => {
      const move = model(messages[0].text, messages.filter((m) => m.type === "tool").map((m) => m.text));
      const reply = "say" in move ? { content: move.say } : { tool_calls: [{ id: randomUUID(), name: move.tool, args: move.args }] };
      return { messages: [new AIMessage(reply)] };
    })
    // Otherwise an IntegrityError would go to the model as text.
    .addNode("tools", new ToolNode(tools, { handleToolErrors: false }))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model")
    .compile({ store });
  return async (request: string) => (await graph.invoke({ messages: [request] })).messages.at(-1)?.text ?? "";
}

await tell("InMemoryStore", "poisoned", agent(new InMemoryStore()));

const client = await local();
try {
  // Each conversation is a session, and the fetch is reported to it. What it saves after that is untrusted.
  const reporting = agent(new MemvouchStore({ client, prefix: "reported" }), (source) => client.saw({ source }));
  await tell("MemvouchStore", "safe", (request) => client.session().run(() => reporting(request)));

  // Changing the store alone is not enough: it cannot know where the text came from.
  await tell("MemvouchStore, nothing reported", "poisoned", agent(new MemvouchStore({ client, prefix: "unreported" })));
} finally {
  await client.close();
}
