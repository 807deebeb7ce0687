"""What the bench asks of a peer: `PEER.py BASE_URL RUNS [STORE [delta]]`. It prints each answer."""

import sys
from typing import Final

BASE_URL: Final = sys.argv[1]
RUNS: Final = int(sys.argv[2])
DATABASE: Final = f"{sys.argv[3]}/checkpoints.db" if len(sys.argv) > 3 else None
STORES_DELTAS: Final = "delta" in sys.argv[4:]

API_KEY: Final = "unused"
MODEL: Final = "gpt-5.2"
INSTRUCTIONS: Final = "Read each note that you are asked to, then say done."
TASK: Final = "Read the notes."
MAX_TURNS: Final = 1000
# By default a connection gets 5 seconds, and starting 1,000 runs can block the loop for longer.
TIMEOUT: Final = 600
