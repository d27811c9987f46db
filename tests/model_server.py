"""A scripted model on loopback. It speaks three APIs: it runs one shell command through the agent, then stops."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


class ModelServer(ThreadingHTTPServer):
    def __init__(self, command=None, text="Done.", failures=0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.command, self.text, self.failures, self.requests = command, text, failures, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, content, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(content.encode())

    def stream(self, events):
        self.reply(200, "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events), "text/event-stream")

    def do_GET(self):
        self.reply(200, "{}")

    def do_POST(self):
        raw, server = self.rfile.read(int(self.headers["Content-Length"])), self.server
        key = self.headers.get("x-api-key") or self.headers.get("Authorization", "")
        server.requests.append({"path": self.path, "key": key, "body": (body := json.loads(raw))})
        if len(server.requests) <= server.failures:
            return self.reply(503, json.dumps({"error": f"overloaded, key {key}"}))
        tools = [tool.get("name") or tool.get("function", {}).get("name") for tool in body.get("tools", [])]
        command = server.command if tools and b"call_1" not in raw else None
        api = self.anthropic if "/messages" in self.path else self.openai if "/responses" in self.path else self.chat
        return api(command, tools, body)

    def chat(self, command, tools, body):
        message = {"role": "assistant", "content": self.server.text}
        if tools:
            function = {"name": "bash", "arguments": json.dumps({"command": command or SUBMIT})}
            message["tool_calls"] = [
                {"id": "call_1" if command else "call_2", "type": "function", "function": function}
            ]
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        self.reply(
            200,
            json.dumps(
                {
                    "id": "c",
                    "object": "chat.completion",
                    "created": 1,
                    "model": body.get("model"),
                    "choices": [choice],
                    "usage": usage,
                }
            ),
        )

    def anthropic(self, command, tools, body):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": self.server.text}
        if command:
            block = {"type": "tool_use", "id": "call_1", "name": "Bash", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
        message = {
            "id": f"m{len(self.server.requests)}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [],
        }
        self.stream(
            [
                {"type": "message_start", "message": {**message, "usage": {"input_tokens": 100, "output_tokens": 1}}},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {
                    "type": "message_delta",
                    "delta": {"stop_reason": "tool_use" if command else "end_turn"},
                    "usage": {"output_tokens": 10},
                },
                {"type": "message_stop"},
            ]
        )

    def openai(self, command, tools, body):
        item = {
            "type": "message",
            "id": "m",
            "role": "assistant",
            "content": [{"type": "output_text", "text": self.server.text}],
        }
        if command:
            name, key = ("exec_command", "cmd") if "exec_command" in tools else ("shell_command", "command")
            item = {"type": "function_call", "call_id": "call_1", "name": name, "arguments": json.dumps({key: command})}
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        self.stream(
            [
                {"type": "response.created", "response": {"id": "r"}},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": "r", "usage": usage}},
            ]
        )
