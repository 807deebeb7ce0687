"""`timed.py ENTRY`: prints the seconds that one run of `agent.al` on `input.json` takes."""

import json
import sys
import time
from pathlib import Path

import alc

given = json.loads(Path("input.json").read_text())
with alc.load("agent.al").AgentsSync(model="mock") as agents:
    agents.runs()
    began = time.perf_counter()
    assert agents.run(sys.argv[1], given).answer
    print(time.perf_counter() - began)
