"""Values cross both ways unchanged."""

import datetime
import json
from decimal import Decimal
from typing import Any

import alc

import hazards
import shop
import typed
from till import HERE, blocking, refused

PNG = b"\x89PNG\r\n\x1a\n" + bytes(24)


def test_every_type_keeps_its_digits() -> None:
    class Books:
        def book(self, input: typed.BookInput, call: alc.Call) -> typed.BookOutput:
            seen.extend([input.entry, call.deps_as(typed.KeeperDeps)])
            return typed.BookOutput(entry=input.entry)

    seen: list[object] = []
    given = json.loads((HERE / "typed-input.json").read_text(), parse_float=Decimal)
    given["entry"]["extra"] = 0.5
    input, deps = typed.KeeperInput(**given), typed.KeeperDeps(limit=Decimal("1.10"))
    with typed.TypedSync(tools=Books(), script=HERE / "typed.json") as agents:
        run = agents.keeper(input, deps=deps)
    assert seen == [input.entry, deps] and run.answer == input.entry
    document = run.answer.document
    assert isinstance(document, typed.Invoice) and str(document.lines[0].price) == "19.90"
    assert document.sent.utcoffset() == datetime.timedelta(hours=5, minutes=30)
    assert type(run.answer.extra) is float
    for digits in ["19.90", "0.12345678901234567890123", "2.5000000000000000001"]:
        assert digits in run.trace["turns"][0]["observation"]
    assert '"by"' not in run.trace["turns"][0]["observation"]


def test_untyped_values_are_json_s_own() -> None:
    long = Decimal("1.0000000000000000000001")
    value = {"a": [1, 2**63 - 1, 0.1, 1e300, long, None, True], "\n\u2028😀": "x" * 300_000}
    with blocking() as agents:
        assert agents.same(shop.SameInput(value=value)).answer == value
        assert agents.huge().answer == 9007199254740993
        with refused("ERR_INVALID_INPUT", "not JSON"):
            agents.same(shop.SameInput(value={1, 2}))
        with refused("ERR_INVALID_INPUT", "`n`"):
            agents.double(shop.DoubleInput(n=2**70))


def test_a_file_s_content_decides_its_type() -> None:
    with blocking() as agents:
        shown = agents.show(shop.ShowInput(picture=alc.File(name="a.pdf", data=PNG))).answer
        assert shown == alc.File(name="32 bytes", data=PNG[:-1], media_type="image/png")
        with refused("ERR_INVALID_INPUT", "a.png is not a PNG"):
            agents.show(shop.ShowInput(picture=alc.File(name="a.png", data=b"text")))


class Hazards:
    def new(self, input: hazards.NewInput, call: alc.Call) -> hazards.Field_:
        return input.field


def test_awkward_names_keep_their_json_keys() -> None:
    given = json.loads((HERE / "field.json").read_text())
    field = hazards.Field_.model_validate(given)
    assert (field.class_, field.price, field.tags) == ("c", Decimal("1.50"), ["'", "\\"])
    tools: Any = Hazards()
    with hazards.HazardsSync(tools=tools) as agents:
        run = agents.remote_(hazards.RemoteInput(field=field))
    assert run.answer == field
    assert given.items() <= run.trace["final_answer"].items()


def test_a_deep_union_is_read_in_one_pass() -> None:
    total: hazards.Sum = hazards.SumOne()
    for _ in range(60):
        total = hazards.SumTimes(left=total, right=hazards.SumOne())
    tools: Any = Hazards()
    with hazards.HazardsSync(tools=tools) as agents:
        assert agents.lambda_(hazards.LambdaInput(sum=total)).answer == total
