"""`wages.py RUN`: takes that run to its end, wherever it stands. It is killed at random."""

import sys
import time
from pathlib import Path

import alc

from payroll import NextInput, PayInput, PayrollSync

RUN = sys.argv[1]
LEDGER = Path(f"{RUN}.ledger")


class Bank:
    def pay(self, input: PayInput, call: alc.Call) -> None:
        time.sleep(0.002)
        with LEDGER.open("a") as ledger:
            ledger.write(f"{input.to}\n")
        time.sleep(0.002)

    def next(self, input: NextInput, call: alc.Call) -> int:
        return input.n + 1


LEDGER.touch()
print("ready", flush=True)
with PayrollSync(tools=Bank(), script="payroll.json") as agents:
    try:
        run = agents.resume(RUN)
    except alc.Error as error:
        if error.code != "ERR_UNKNOWN_RUN":
            raise
        run = agents.run("wages", run_id=RUN)
    while run.pending:
        asked = run.pending[0]
        if asked.kind == "outcome":
            is_paid = asked.args["to"] in LEDGER.read_text().split()
            run = run.approve(asked, outcome="happened" if is_paid else "run_again")
        else:
            run = run.approve(asked)
    print(run.answer)
