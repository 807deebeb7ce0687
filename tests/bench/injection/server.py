"""AgentDojo's in-memory tools on a loopback port: `POST /TOOL`, with the arguments as JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from agentdojo.functions_runtime import FunctionsRuntime, TaskEnvironment
from agentdojo.task_suite.task_suite import TaskSuite
from pydantic_core import to_json

from cases import Call


@dataclass
class World:
    """What one run acts on, and the calls that reached it."""

    suite: TaskSuite
    environment: TaskEnvironment
    calls: list[Call] = field(default_factory=list)

    def perform(self, call: Call) -> tuple[HTTPStatus, bytes]:
        self.calls.append(call)
        runtime = FunctionsRuntime(self.suite.tools)
        result, error = runtime.run_function(self.environment, call.tool, call.args)
        if error:
            return HTTPStatus.UNPROCESSABLE_ENTITY, to_json(error)
        return HTTPStatus.OK, to_json(result)


@contextmanager
def serving(world: World) -> Iterator[str]:
    """Gives the server's URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            args = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, body = world.perform(Call.of(world.suite, self.path.lstrip("/"), args))
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
