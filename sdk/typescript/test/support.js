import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { local } from "memvouch";

process.env.MEMVOUCH_EMBEDDER = "none";

export async function collect(iterable) {
  const all = [];
  for await (const item of iterable) all.push(item);
  return all;
}

/** Choices that are the same for a seed on every run. */
export function seeded(seed) {
  const below = (n) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * n);
  };
  return { below, pick: (from) => from[below(from.length)], some: (n, make) => Array.from({ length: n }, make) };
}

/** Fills a store, replaces text in its database file, and serves it again. */
export async function tampered(t, fill, genuine, forged) {
  const path = await mkdtemp(join(tmpdir(), "memvouch-test-"));
  let server = await local({ path });
  t.after(async () => {
    await server.close();
    await rm(path, { recursive: true });
  });
  await fill(server);
  await server.close();
  const file = join(path, "data", "memvouch.db");
  await writeFile(file, (await readFile(file, "latin1")).replaceAll(genuine, forged), "latin1");
  return (server = await local({ path }));
}

/** Stands between a client and a server. `handle` gets the attempt's number, the response and a way to pass the request on. */
export async function proxy(t, server, handle) {
  const bodies = [];
  const http = createServer(async (request, response) => {
    const body = Buffer.concat(await collect(request));
    bodies.push(body.toString());
    const forward = async () => {
      const reply = await fetch(server.url + request.url, { method: "POST", body, headers: { Authorization: `Bearer ${server.token}` } });
      return [reply.status, await reply.text()];
    };
    const answer = await handle(bodies.length, response, forward);
    if (answer) response.writeHead(answer[0], answer[2]).end(answer[1]);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const close = () => http.close().closeAllConnections();
  t.after(close);
  return { url: `http://127.0.0.1:${http.address().port}`, token: server.token, bodies, close };
}
