"""The tools of `shop.al`, and what the tests share."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, Unpack

import alc
import pytest

import shop

HERE = Path(__file__).parent
SCRIPT = HERE / "shop.json"
ORDER = shop.ClerkInput(order="A-1")
DEPS = shop.ClerkDeps(limit=Decimal("100.00"))
CHARGE = shop.ChargeInput(order="A-1", amount=Decimal("19.90"))


class Till:
    def __init__(self) -> None:
        self.paid: list[Decimal] = []
        self.calls: list[alc.Call] = []

    def look(self, input: shop.LookInput, call: alc.Call) -> Any:
        return f"saw {input.what}"

    def count(self, input: shop.CountInput, call: alc.Call) -> int:
        return input.n

    def weigh(self, input: shop.WeighInput, call: alc.Call) -> alc.File:
        return alc.File(name=f"{len(input.picture.data)} bytes", data=input.picture.data[:-1])

    def pay(self, input: shop.PayInput, call: alc.Call) -> Any:
        self.paid.append(input.amount)
        self.calls.append(call)
        return shop.Receipt(order=input.order, amount=input.amount)

    def take_back(self, input: shop.TakeBackInput, call: alc.Call) -> None:
        self.paid.pop()

    def dawdle(self, input: shop.DawdleInput, call: alc.Call) -> Any:
        return "done"


def till_with(**tools: Callable[[Any, alc.Call], object]) -> Till:
    till = Till()
    vars(till).update(tools)
    return till


def blocking(till: Till | None = None, **options: Unpack[alc.Options]) -> shop.ShopSync:
    options.setdefault("model", "mock")
    return shop.ShopSync(tools=till or Till(), **options)


def awaiting(till: Till | None = None, **options: Unpack[alc.Options]) -> shop.Shop:
    options.setdefault("model", "mock")
    return shop.Shop(tools=till or Till(), **options)


@contextmanager
def refused(code: str, words: str = "") -> Iterator[None]:
    with pytest.raises(alc.Error) as caught:
        yield
    assert (caught.value.code, words in caught.value.message) == (code, True), caught.value


def until(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def engines_of(host: int) -> list[int]:
    lists = Path(f"/proc/{host}/task").glob("*/children")
    children = [int(child) for listed in lists for child in listed.read_text().split()]
    return [it for it in children if b"bridge" in Path(f"/proc/{it}/cmdline").read_bytes()]


def is_running(process: int) -> bool:
    try:
        return bool(os.readlink(f"/proc/{process}/exe"))
    except OSError:
        return False
