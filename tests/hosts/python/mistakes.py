"""Never run. Under `--strict`, mypy reports each `ignore` that hides no error."""

from decimal import Decimal

import alc

from payroll import CountInput, NextInput, PayInput, Payroll, PayrollSync
from shop import ClerkInput, Receipt, ShopSync


class Incomplete:
    async def pay(self, input: PayInput, call: alc.Call) -> None: ...


class WrongResult(Incomplete):
    async def next(self, input: NextInput, call: alc.Call) -> str:
        return ""


class WrongInput(Incomplete):
    def next(self, input: PayInput, call: alc.Call) -> int:
        return 0


class Right(Incomplete):
    def next(self, given: NextInput, _: alc.Call) -> int:
        return 0


Payroll()  # type: ignore[call-arg]
Payroll(tools=Incomplete())  # type: ignore[arg-type]
Payroll(tools=WrongResult())  # type: ignore[arg-type]
Payroll(tools=WrongInput())  # type: ignore[arg-type]
total: str = PayrollSync(tools=Right()).count(CountInput(steps=[])).answer  # type: ignore[assignment]
ShopSync.remote("").clerk(ClerkInput(order=""))  # type: ignore[call-arg]
Receipt(order=1, amount=Decimal(1))  # type: ignore[arg-type]
