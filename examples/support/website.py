"""Stands in for the shop's website and its identity provider: it signs anyone in, by name."""

import json
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

AUDIENCE = "support"
CUSTOMERS = ("ann", "bob")


class Website(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        handler = partial(Handler, directory=str(Path(__file__).with_name("page")))
        super().__init__(("127.0.0.1", port), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.agent_url = ""
        self.key = ec.generate_private_key(ec.SECP256R1())
        Thread(target=self.serve_forever, daemon=True).start()

    def token(self, name: str, role: str) -> str:
        expiry = int(time.time()) + 12 * 3600
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": name, "role": role, "exp": expiry}
        return str(jwt.encode(claims, self.key, algorithm="ES256"))


class Handler(SimpleHTTPRequestHandler):
    server: Website

    def do_GET(self) -> None:
        name = self.path.removeprefix("/sign-in/")
        if self.path == "/jwks.json":
            public = jwt.algorithms.ECAlgorithm.to_jwk(self.server.key.public_key(), as_dict=True)
            self.reply({"keys": [public]})
        elif name in CUSTOMERS:
            self.reply({"url": self.server.agent_url, "token": self.server.token(name, "customer")})
        else:
            super().do_GET()

    def reply(self, value: object) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
