// Drives memvouch with the official TypeScript client, and compares --tools graph with the reference server.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { Client, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

type Arguments = Record<string, unknown>;

const { INTEROP_DIR: dir = "", INTEROP_URL: url = "", INTEROP_TOKEN: token = "" } = process.env;
const graphURI = "memory://knowledge-graph";
const script = JSON.parse(readFileSync("graph-calls.json", "utf8")) as [string, Arguments][];

function transportFor(way: string, tools: string, space: string): Transport {
  if (way === "http") {
    const requestInit = { headers: { Authorization: `Bearer ${token}` } };
    return new StreamableHTTPClientTransport(new URL(`${url}/mcp?tools=${tools}&space=${space}`), { requestInit });
  }
  const remote = way === "stdio-to-server" ? { MEMVOUCH_URL: url, MEMVOUCH_TOKEN: token } : {};
  const env = { ...process.env, ...remote } as Record<string, string>;
  return new StdioClientTransport({ command: join(dir, "memvouch"), args: ["mcp", "--tools", tools, "--space", space], env });
}

function reference(file: string): Transport {
  const args = ["node_modules/@modelcontextprotocol/server-memory/dist/index.js"];
  return new StdioClientTransport({ command: process.execPath, args, env: { MEMORY_FILE_PATH: join(dir, file) }, stderr: "ignore" });
}

async function using<T>(transport: Transport, revision: string, run: (client: Client) => Promise<T>): Promise<T> {
  const options = revision >= "2026" ? { versionNegotiation: { mode: { pin: revision } } } : { supportedProtocolVersions: [revision] };
  const client = new Client({ name: "interop", version: "1" }, options);
  await client.connect(transport);
  try {
    assert.equal(client.getNegotiatedProtocolVersion(), revision);
    return await run(client);
  } finally {
    await client.close();
  }
}

async function call(client: Client, name: string, args: Arguments) {
  const { content, structuredContent, isError = false } = await client.callTool({ name, arguments: args });
  return { content, structuredContent, isError };
}

// shape keeps what a schema requires, and drops its prose and its optional fields.
function shape(schema: unknown): unknown {
  const { type, items, required = [], properties = {} } = schema as { type: string; items?: unknown; required?: string[]; properties?: Arguments };
  return { type, items: items && shape(items), fields: Object.fromEntries(required.map((name) => [name, shape(properties[name])])) };
}

async function transcript(client: Client): Promise<[string, unknown][]> {
  const { tools } = await client.listTools();
  const shapes = tools.map((t) => [t.name, [shape(t.inputSchema), shape(t.outputSchema), t.annotations]]);
  const replies: [string, unknown][] = [["tools", Object.fromEntries(shapes)]];
  for (const [name, args] of script) {
    replies.push([`${name} ${JSON.stringify(args)}`, await call(client, name, args)]);
  }
  replies.push(["a missing argument", (await call(client, "open_nodes", {})).isError]);
  replies.push(["resources", (await client.listResources()).resources.map((r) => [r.uri, r.name, r.mimeType])]);
  replies.push(["the resource", (await client.readResource({ uri: graphURI })).contents]);
  return replies;
}

async function pipelined(client: Client): Promise<number> {
  const writes = Array.from({ length: 20 }, (_, i) => ({ entities: [{ name: `piped ${i}`, entityType: "piped", observations: [] }] }));
  const replies = await Promise.all(writes.map((args) => call(client, "create_entities", args)));
  assert.ok(replies.every((reply) => !reply.isError));
  return ((await call(client, "search_nodes", { query: "piped" })).structuredContent as { entities: unknown[] }).entities.length;
}

async function memoryTools(client: Client): Promise<void> {
  assert.deepEqual((await client.listTools()).tools.map((t) => t.name).sort(), ["delete", "get", "list", "recall", "remember"]);
  await call(client, "remember", { text: "We deploy to us-east-1", key: "region" });
  for (const [name, args] of [["recall", { query: "deploy" }], ["get", { key: "region" }], ["list", {}]] as const) {
    assert.match(JSON.stringify((await call(client, name, args)).structuredContent), /"unattested".*us-east-1/);
  }
  assert.equal((await call(client, "delete", { key: "region" })).isError, false);
  assert.equal((await call(client, "get", { key: "region" })).isError, true);
}

async function notifies(client: Client): Promise<void> {
  const updated = new Promise((resolve) => client.setNotificationHandler("notifications/resources/updated", (n) => resolve(n.params.uri)));
  await client.subscribeResource({ uri: graphURI });
  await call(client, "create_entities", { entities: [{ name: "Ann", entityType: "person", observations: [] }] });
  assert.equal(await updated, graphURI);
}

const expected = await using(reference("script.jsonl"), "2025-11-25", transcript);
console.log(`reference: ${await using(reference("piped.jsonl"), "2025-11-25", pipelined)} of 20 pipelined writes kept`);
await using(transportFor("stdio", "graph", "ts/notify"), "2025-11-25", notifies);

for (const way of ["stdio", "stdio-to-server", "http"]) {
  for (const revision of [way === "http" ? "2025-03-26" : "2024-11-05", "2025-11-25", "2026-07-28"]) {
    const space = `ts/${way}/${revision}`;
    await using(transportFor(way, "memory", `${space}/memory`), revision, memoryTools);
    await using(transportFor(way, "graph", `${space}/graph`), revision, async (client) => {
      (await transcript(client)).forEach((reply, i) => assert.deepEqual(reply, expected[i]));
      assert.equal(await pipelined(client), 20);
    });
    console.log(`typescript ${way} ${revision}: ${expected.length} replies as the reference, 20 of 20 pipelined writes kept`);
  }
}
