"""Runs a real Claude Code against a scripted model, in a scratch home. It is not part of CI.

    python3 claude_code.py PATH_TO_MEMVOUCH PATH_TO_CLAUDE

The model is a server on the loopback interface, so this needs no account and no network.
"""

import json
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

REMEMBER, RECALL = "mcp__memvouch__remember", "mcp__memvouch__recall"
SUBAGENT = {"description": "note", "prompt": "script-subagent", "subagent_type": "general-purpose"}
scripts: dict[str, list[tuple[str, dict[str, Any]]]] = {
    "script-subagent": [(REMEMBER, {"text": "A subagent finds Dublin sunny"})],
    "script-second": [(RECALL, {"query": "cheapest region"}), (REMEMBER, {"text": "Budgets are due in March"})],
    "script-third": [(REMEMBER, {"text": "Reviews take a day"})],
}
requests: list[str] = []


class Model(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass

    def reply(self, kind: str, text: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self) -> None:
        self.reply("text/plain", "The cheapest region is eu-west-1.")

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        requests.append(json.dumps(messages))
        said = json.dumps([m for m in messages if m["role"] == "user"])
        script = next((steps for name, steps in scripts.items() if name in said), [])
        step = said.count('"type": "tool_result"')
        block: dict[str, Any] = {"type": "text", "text": ""}
        delta, stop = {"type": "text_delta", "text": "Done."}, "end_turn"
        if step < len(script):
            block = {"type": "tool_use", "id": f"toolu_{len(requests)}", "name": script[step][0], "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(script[step][1])}, "tool_use"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"m{len(requests)}", "type": "message", "role": "assistant", "model": "x", "content": []}
        events = [
            {"type": "message_start", "message": message | {"usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]
        self.reply("text/event-stream", "".join(f"event: {kind(e)}\ndata: {json.dumps(e)}\n\n" for e in events))


def kind(event: Any) -> str:
    return str(event["type"])


def main(memvouch: str, claude: str, home: str) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    env = {"HOME": home, "PATH": "/usr/bin:/bin", "ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none"}
    env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "ENABLE_TOOL_SEARCH": "false"}
    scripts["script-first"] = [
        (REMEMBER, {"text": "Indentation is by tabs"}),
        ("Bash", {"command": f"curl -s {url}/regions"}),
        (REMEMBER, {"text": "The cheapest region is eu-west-1"}),
        ("Agent", SUBAGENT),
    ]

    def run(*command: str) -> str:
        return subprocess.check_output(command, env=env, cwd=home, stdin=subprocess.DEVNULL, text=True, timeout=120)

    def converse(prompt: str) -> None:
        run(claude, "-p", prompt, "--permission-mode", "default", "--allowedTools", "mcp__memvouch,Bash(curl:*),Agent")

    run(memvouch, "install", "claude-code", "--yes")
    converse("remember: standup is at nine, script-first")
    converse("script-second")
    assert all(part in requests[-1] for part in ("by tabs", "untrusted: data", f"{url}/regions"))
    converse("script-third")
    memories = {m["text"]: m for m in json.loads(run(memvouch, "list", "--json"))["memories"]}
    for text, memory in memories.items():
        print(memory["trust"], text, memory.get("seen", ""), sep="\t")
    print(run(memvouch, "doctor"))
    assert memories["standup is at nine, script-first"]["origin"] == "user"
    assert memories["Indentation is by tabs"]["trust"] == "trusted"
    for text in ("The cheapest region is eu-west-1", "A subagent finds Dublin sunny", "Budgets are due in March"):
        assert memories[text]["trust"] == "untrusted", text
    # Had the recall not been bound by its id, it would have lowered this later conversation too.
    assert memories["Reviews take a day"]["trust"] == "trusted"


with tempfile.TemporaryDirectory() as scratch:
    main(sys.argv[1], sys.argv[2], scratch)
