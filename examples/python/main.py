"""A refund, with tools in Python. `script.json` plays the model."""

import asyncio
from decimal import Decimal

from alc import Call, ToolError

from support import (
    ClerkDeps,
    ClerkInput,
    FindOrderInput,
    FindOrderOutput,
    PayInput,
    Receipt,
    Support,
)


class Shop:
    """One of these serves every run, so it is the place for a connection pool."""

    def __init__(self) -> None:
        self.orders = {("ann", "A-1"): FindOrderOutput(item="kettle", price=Decimal("89.90"))}
        self.receipts: dict[str, Receipt] = {}

    def find_order(self, input: FindOrderInput, call: Call) -> FindOrderOutput:
        # The customer comes from the caller, so the model cannot ask for another's order.
        order = self.orders.get((call.deps_as(ClerkDeps).customer, input.order))
        if order is None:
            raise ToolError(f"this customer has no order {input.order}")
        return order

    async def pay(self, input: PayInput, call: Call) -> Receipt:
        receipt = Receipt(number=len(self.receipts) + 1, amount=input.amount)
        return self.receipts.setdefault(call.key, receipt)


async def main() -> None:
    async with Support(tools=Shop(), script="script.json") as agents:
        complaint = ClerkInput(message="The kettle of order A-1 leaks.")
        run = await agents.clerk(complaint, deps=ClerkDeps(customer="ann"))
        while run.pending:
            question = run.pending[0]
            print(f"approving {question.tool} of {question.args['amount']}")
            run = await run.approve(question)
        print(run.answer)


asyncio.run(main())
