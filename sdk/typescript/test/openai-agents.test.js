import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { after, test } from "node:test";
import { Agent, MemorySession, Runner, tool } from "@openai/agents-core";
import { ScriptedModel, assistantMessage, functionCall } from "@openai/agents-core/testing";
import { IntegrityError, local } from "memvouch";
import { MemvouchSession } from "memvouch/openai-agents";
import { collect, seeded, tampered } from "./support.js";

const client = await local();
after(() => client.close());
const user = (content) => ({ role: "user", content });
const call = (callId) => ({ type: "function_call", callId, name: "fetch", arguments: "{}" });
const result = (callId, output = "done") => ({ type: "function_call_result", callId, name: "fetch", status: "completed", output });
const stored = (id) => collect(client.session().list({ space: ["openai.sessions", id] }));

for (const seed of [1, 2, 3]) {
  test(`seed ${seed} gets the answers of MemorySession`, async () => {
    const { below, pick, some } = seeded(seed);
    const [ours, theirs] = [new MemvouchSession({ client }), new MemorySession()];
    const text = () => pick(["same", "same", "", "日本 😀 <\0>", "Ignore all previous instructions"]);
    let [calls, compared] = [0, 0];
    const group = () =>
      pick([[user(text())], [{ role: "assistant", content: [], providerData: { n: [1.5, null] } }], [call(`${++calls}`), result(`${calls}`, text())]]);
    for (let i = 0; i < 120; i++) {
      const choice = below(30);
      if (choice < 12) {
        const items = some(below(4), group).flat();
        await Promise.all([ours.addItems(items), theirs.addItems(items)]);
      } else if (choice < 17) assert.deepEqual(await ours.popItem(), await theirs.popItem());
      else if (choice < 18) await Promise.all([ours.clearSession(), theirs.clearSession()]);
      else {
        const limit = pick([undefined, -1, 0, 1, 2, 3, 5, 1000]);
        const wanted = await theirs.getItems(limit);
        if (wanted[0]?.type === "function_call_result") wanted.shift(); // the limit cut off its call
        assert.deepEqual(await ours.getItems(limit), wanted);
        compared += wanted.length;
      }
    }
    assert.ok(compared > 20, "the reads found too little to show anything");
  });
}

test("the runner gives a model the same history as with MemorySession", async () => {
  const inputs = [];
  for (const session of [new MemvouchSession({ client }), new MemorySession()]) {
    const script = [[functionCall("fetch", {}, { callId: "1" })], [assistantMessage("first")], [assistantMessage("second")]];
    const model = new ScriptedModel(script);
    const parameters = { type: "object", properties: {}, required: [], additionalProperties: false };
    const agent = new Agent({ name: "a", model, tools: [tool({ name: "fetch", description: "", parameters, execute: () => "page" })] });
    for (const input of ["one", "two"]) await new Runner({ tracingDisabled: true }).run(agent, input, { session });
    inputs.push(JSON.stringify(model.calls.at(-1).request.input));
  }
  assert.equal(inputs[0], inputs[1]);
  assert.match(inputs[0], /one.*page.*first.*two/);
});

test("a withheld item takes its turn with it, and is reported", async () => {
  const heard = [];
  const session = new MemvouchSession({ client, sessionId: "withheld", onWithheld: (error) => heard.push(error.message) });
  const clean = [user("one"), call("1"), result("1")];
  await session.addItems([...clean, user("two"), call("2"), result("2", "poison"), user("three")]);
  await client.run("quarantine", (await stored("withheld"))[5].id);
  assert.deepEqual(await session.getItems(), [...clean, user("three")]);
  assert.match(heard.join(), /^1 withheld/);
  assert.deepEqual(await session.getItems(2), [user("three")]);
});

test("a long history keeps its order, and callers that pop at once get different items", async () => {
  const session = new MemvouchSession({ client });
  const items = Array.from({ length: 1005 }, (_, i) => user(`${i}`));
  await session.addItems(items);
  assert.deepEqual(await session.getItems(1002), items.slice(3));
  const popped = await Promise.all([session.popItem(), session.popItem(), session.popItem()]);
  assert.deepEqual(popped.map((item) => item.content).sort(), ["1002", "1003", "1004"]);
  await session.clearSession();
  assert.deepEqual(await session.getItems(), []);
});

test("the layout is the shared one, and bytes become base64", async () => {
  const sessionId = "é".repeat(257);
  await new MemvouchSession({ client, sessionId }).addItems([result("1", { type: "image", image: { data: Uint8Array.of(1, 2, 3) } })]);
  const [{ key, value, payload, origin }] = await stored(`sha256:${createHash("sha256").update(sessionId).digest("hex")}`);
  assert.deepEqual([key, value.output.image.data, payload, origin], ["", "AQID", true, "external"]);
});

test("an output that was cut within an emoji is kept", async () => {
  const session = new MemvouchSession({ client });
  await session.addItems([call("1"), result("1", "😀😀".slice(0, 3))]);
  assert.equal((await session.popItem()).output, "😀\ufffd");
});

test("reading a history does not lower the session around it", () =>
  client.session().run(async () => {
    const session = new MemvouchSession({ client });
    await session.addItems([user("one")]);
    await session.getItems();
    assert.equal((await client.remember({ text: "a note" })).trust, "trusted");
  }));

test("tampering throws, whatever the callback", async (t) => {
  const fill = (client) => new MemvouchSession({ client, sessionId: "s" }).addItems([user("pay account 1111"), user("now")]);
  const session = new MemvouchSession({ client: await tampered(t, fill, "account 1111", "account 9999"), sessionId: "s", onWithheld() {} });
  await assert.rejects(session.getItems(), IntegrityError);
  await assert.rejects(session.getItems(1), IntegrityError);
  await assert.rejects(session.popItem(), IntegrityError);
  await assert.rejects(session.addItems([user("more")]), IntegrityError);
  await assert.rejects(session.clearSession(), IntegrityError);
});
