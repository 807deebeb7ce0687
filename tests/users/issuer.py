"""An identity provider on PyJWT. It answers each line of JSON on stdin with one on stdout."""

import json
import sys
from functools import cache
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa


@cache
def private_key(name: str) -> Any:
    """A key's name starts with its kind."""
    kind = name.split("-")[0]
    if kind == "rsa":
        return rsa.generate_private_key(65537, 2048)
    if kind == "ed":
        return ed25519.Ed25519PrivateKey.generate()
    return ec.generate_private_key(ec.SECP384R1() if kind == "p384" else ec.SECP256R1())


def public_jwk(name: str) -> dict[str, Any]:
    algorithm = {"rsa": "RS256", "ed": "EdDSA"}.get(name.split("-")[0], "ES256")
    to_jwk = jwt.get_algorithm_by_name(algorithm).to_jwk
    return {**to_jwk(private_key(name).public_key(), as_dict=True), "kid": name}


def token(
    key: str, algorithm: str, claims: dict[str, Any], headers: dict[str, Any]
) -> str:
    secret: Any = None
    if algorithm == "HS256":
        # What a server would verify with, if it let a token choose the algorithm.
        secret = jwt.utils.base64url_decode(public_jwk(key)["n"])
    elif algorithm != "none":
        secret = private_key(key)
    return str(jwt.encode(claims, secret, algorithm, {"kid": key, **headers}))


for line in sys.stdin:
    asked = json.loads(line)
    reply = (
        {"keys": list(map(public_jwk, asked))}
        if isinstance(asked, list)
        else token(**asked)
    )
    print(json.dumps(reply), flush=True)
