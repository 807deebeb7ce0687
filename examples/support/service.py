"""Serves the support agent to the shop's customers, and its console to the staff."""

import argparse
import os
from contextlib import suppress
from pathlib import Path

import alc

from shop import Shop
from website import AUDIENCE, Website

HERE = Path(__file__).parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8080, help="of the chat page")
    website = Website(parser.parse_args().port)
    database_url = os.environ.get("DATABASE_URL")
    agents = alc.load(HERE / "support.al").AgentsSync(
        tools=Shop(database_url),
        store=database_url or HERE / ".alc",
        script=None if os.environ.get("OPENAI_API_KEY") else HERE / "script.json",
    )
    with agents, suppress(KeyboardInterrupt):
        server = agents.serve(
            port=0,
            jwks=f"{website.url}/jwks.json",
            issuer=website.url,
            audience=AUDIENCE,
            claims={"customer": "sub"},
            operators={"role": "staff"},
            allow_origins=[website.url],
            user_budget_usd=1,
        )
        website.agent_url = server.url
        print(f"chat:    {website.url}")
        print(f"console: {server.url}/#token={website.token('olga', 'staff')}", flush=True)
        server.wait()


if __name__ == "__main__":
    main()
