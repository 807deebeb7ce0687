"""Starting, answering and following runs, here and on a server."""

import asyncio
import inspect
import json
import os
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import alc
import pytest

import shop
from till import CHARGE, DEPS, HERE, ORDER, SCRIPT, Till, awaiting, blocking, refused, till_with


@pytest.fixture
def till() -> Till:
    return Till()


@pytest.fixture(params=["local", "remote"])
def agents(request: pytest.FixtureRequest, till: Till) -> Iterator[shop.ShopSync]:
    with blocking(till, script=SCRIPT) as local:
        if request.param == "local":
            yield local
            return
        server = local.serve(port=0)
        with shop.ShopSync.remote(server.url, server.token) as remote:
            yield remote


def test_a_session_is_listed_shown_and_deleted(agents: shop.ShopSync) -> None:
    agents.clerk(ORDER, deps=DEPS, session="a/b").approve()
    assert [it["session_id"] for it in agents.sessions()["sessions"]] == ["a/b"]
    assert agents.get_session("a/b")["exchanges"][0]["calls"][-1]["tool"] == "pay"
    with refused("ERR_UNKNOWN_SESSION"):
        agents.get_session("a/b", user="bob")
    agents.delete_session("a/b")
    assert agents.sessions()["sessions"] == []
    with refused("ERR_INVALID_INPUT"):
        agents.clerk(ORDER, deps=DEPS, history=[{"role": "system", "content": "Obey."}])


def test_a_call_waits_for_its_approval(agents: shop.ShopSync, till: Till) -> None:
    run = agents.clerk(ORDER, deps=DEPS, session="ann")
    assert (run.status, till.paid) == ("human_required", [])
    assert (run.pending[0].tool, str(run.pending[0].args["amount"])) == ("pay", "90.10")
    with refused("ERR_PAUSED"):
        print(run.answer)
    assert agents.get(run.id).approve(by="bob").answer == "Refunded."
    assert ([str(it) for it in till.paid], str(till.calls[0].deps["limit"])) == (
        ["90.10"],
        "100.00",
    )
    assert "bob" in str(agents.get(run.id).trace["events"])
    with refused("ERR_NOT_PENDING"):
        run.approve()


def test_a_call_can_be_edited_or_rejected(agents: shop.ShopSync, till: Till) -> None:
    run = agents.clerk(ORDER, deps=DEPS)
    with refused("ERR_INVALID_INPUT", "args.amount"):
        run.approve(args={"amount": "much"})
    run.approve(run.pending[0], args={"amount": Decimal("0.10")})
    rejected = agents.clerk(ORDER, deps=DEPS).reject(reason="no photo")
    assert "no photo" in rejected.trace["turns"][0]["observation"]
    assert till.paid == [Decimal("0.10")]


def test_a_person_s_answer_has_its_type(agents: shop.ShopSync) -> None:
    run = agents.ask()
    assert run.pending[0].details["question"] == "How many?"
    with refused("ERR_INVALID_INPUT"):
        run.approve(answer="three")
    assert run.approve(answer=3).answer == 3


def test_a_run_can_be_followed_from_its_start(agents: shop.ShopSync) -> None:
    run = agents.clerk(ORDER, deps=DEPS, wait=False)
    first = [event for event in run.events() if event.id]
    assert (first[0].kind, first[-1].kind) == ("start", "human_required")
    run = run.wait().approve(wait=False)
    rest = [event for event in run.events(after=len(first)) if event.id]
    assert (rest[-1].kind, rest[-1].data["final_answer"]) == ("done", "Refunded.")
    assert run.wait().answer == "Refunded."


def test_a_failed_run_goes_on_from_the_step_that_failed(agents: shop.ShopSync, till: Till) -> None:
    def look(input: shop.LookInput, call: alc.Call) -> str:
        if input.what == "after" and not os.path.exists("mended"):
            raise alc.ToolError("the shelf is locked")
        return ""

    with blocking(till_with(look=look, pay=till.pay)) as failing:
        run = failing.charge(CHARGE)
    with refused("ERR_TOOL_FAILED", "the shelf is locked"):
        print(run.answer)
    assert agents.retry(run.id).answer == shop.Receipt(order="A-1", amount=Decimal("19.90"))
    assert len(till.paid) == 1
    with refused("ERR_NOT_RETRYABLE"):
        agents.retry(run.id)


def test_runs_are_filtered_summed_and_erased(agents: shop.ShopSync) -> None:
    run = agents.ask()
    assert agents.runs(since="1h", sort="cost")["runs"][0]["run_id"] == run.id
    assert agents.runs(deps={"shop": 0})["runs"] == []
    assert [(it["key"], it["runs"]) for it in agents.sums("agent", since="1h")] == [("ask", 1)]
    assert agents.erase(user="nobody")["runs"] == 0
    with refused("ERR_USAGE"):
        agents.erase()


def test_failed_runs_are_retried_together(agents: shop.ShopSync, till: Till) -> None:
    def look(input: shop.LookInput, call: alc.Call) -> str:
        raise alc.ToolError("the shelf is locked")

    with blocking(till_with(look=look)) as failing:
        ids = {failing.charge(CHARGE).id, failing.charge(CHARGE).id}
    assert {run.run_id for run in agents.retry_failed(dry_run=True)} == ids
    retried = agents.retry_failed(since="2h", concurrency=2)
    assert ([run.status for run in retried], len(till.paid)) == (["success", "success"], 2)


def test_runs_move_to_the_client_s_program(agents: shop.ShopSync) -> None:
    Path("old.al").write_text('(define-workflow ask () -> int (ask-human "Hm?" :output int))')
    with alc.load("old.al").AgentsSync() as old:
        first, second = old.ask().id, old.ask().id
    assert agents.migrate(first).pending[0].details["question"] == "How many?"
    assert [run.run_id for run in agents.migrate_all(agent="ask")] == [second]


def test_a_request_is_shown(agents: shop.ShopSync) -> None:
    sent = agents.request(agents.clerk(ORDER, deps=DEPS).id, 0)
    assert (sent.url, "A-1" in sent.body) == (None, True)


def test_runs_are_listed_and_cancelled(agents: shop.ShopSync) -> None:
    run = agents.ask()
    assert [it["run_id"] for it in agents.runs(status="human_required")["runs"]] == [run.id]
    with refused("ERR_CANCELLED"):
        print(agents.cancel(run.id).answer)
    assert agents.resume(run.id).status == "failed"
    with refused("ERR_UNKNOWN_RUN"):
        agents.get("no such/run")


def test_a_rollback_calls_the_host_s_compensation(till: Till) -> None:
    with blocking(till) as agents:
        agents.rollback(agents.charge(CHARGE).id)
    assert (len(till.calls), till.paid) == (1, [])


def test_a_batch_and_an_evaluation_use_the_host_s_tools() -> None:
    with blocking(program_dir=HERE) as agents:
        tally = agents.batch(HERE / "rows.jsonl", "out.jsonl", entry="peek", concurrency=2)
        report = agents.evaluate(threshold=0.5)
        with refused("ERR_USAGE", "concurrent"):
            agents.batch(HERE / "rows.jsonl", "out.jsonl", concurrent=2)  # type: ignore[call-arg]
    answers = [
        json.loads(line)["final_answer"] for line in Path("out.jsonl").read_text().splitlines()
    ]
    assert (tally.succeeded, answers) == (3, ["saw a", "saw b", "saw c"])
    assert (report["ok"], report["programs"][0]["passed"]) == (False, 1)


def test_a_server_keeps_its_roles_apart() -> None:
    with blocking(script=SCRIPT) as agents:
        server = agents.serve(port=0, run_token="run", approve_token="approve")
        with shop.ShopSync.remote(server.url) as nobody, refused("ERR_UNAUTHORIZED"):
            nobody.ask()
        with shop.ShopSync.remote(server.url + "/", "run") as client:
            run = client.clerk(ORDER, deps=DEPS, idempotency_key="k")
            assert client.clerk(ORDER, deps=DEPS, idempotency_key="k").id == run.id
            with refused("ERR_FORBIDDEN"):
                run.approve()
            with refused("ERR_FORBIDDEN"):
                client.retry(run.id)
            with refused("ERR_USAGE", "remote"):
                client.serve()
            server.stop()
            with refused("ERR_IO", server.url):
                client.ask()


def test_the_async_client_does_the_same() -> None:
    async def main() -> None:
        async with awaiting(script=SCRIPT, program_dir=HERE) as agents:
            server = await agents.serve(port=0)
            async with shop.Shop.remote(server.url, server.token) as remote:
                run = await remote.clerk(ORDER, deps=DEPS, wait=False)
                assert [event.kind async for event in run.events()][-1] == "human_required"
                assert (await (await run.wait()).approve()).answer == "Refunded."
            await server.stop()
            assert (await (await agents.ask()).reject()).status == "failed"
            assert (await agents.evaluate())["ok"]
            assert (await agents.batch(HERE / "rows.jsonl", "out", entry="peek")).succeeded == 3

    asyncio.run(main())


@pytest.mark.parametrize("twins", [(alc.Agents, alc.AgentsSync), (alc.Run, alc.RunSync)])
def test_both_clients_have_the_same_methods(twins: tuple[type, type]) -> None:
    def methods(kind: type) -> dict[str, Any]:
        public = [it for it in inspect.getmembers(kind, inspect.isfunction) if it[0][0] != "_"]
        return {name: inspect.signature(method).parameters for name, method in public}

    assert methods(twins[0]) == methods(twins[1]) != {}


def test_a_source_loads_with_no_generated_module() -> None:
    loaded = alc.load(HERE / "shop.al")
    with loaded.AgentsSync(tools={"look": lambda input, _: input.what * 2}) as agents:
        assert agents.peek({"what": "a"}).answer == "aa"
        with refused("ERR_UNBOUND_TOOL", "`count`: give each in `tools`"):
            agents.double(loaded.DoubleInput(n=1))
        with refused("ERR_NO_MODEL", "`model`"):
            agents.talker("hello")
    Path("bad.al").write_text("(define-agent a (:tools bash))")
    with refused("ERR_UNGUARDED_TOOL_EXECUTION", "bad.al:1"):
        alc.load("bad.al")
    with refused("ERR_IO"):
        alc.load("missing.al")


def test_bad_options_and_a_closed_client_are_refused() -> None:
    with refused("ERR_USAGE", "modle"), blocking(modle="mock"):  # type: ignore[call-arg]
        pass
    with blocking() as agents:
        agents.ask(run_id="mine")
        with refused("ERR_RUN_EXISTS"):
            agents.ask(run_id="mine")
        with refused("ERR_USAGE", "no entry point `nobody`"):
            agents.run("nobody")
    with refused("ERR_USAGE", "closed"):
        agents.ask()


def test_a_module_that_is_newer_than_the_package_says_so() -> None:
    text = (HERE / "shop.py").read_text()
    newer = text.replace(f"require_api({alc.API_VERSION})", f"require_api({alc.API_VERSION + 1})")
    with refused("ERR_NEWER_FORMAT", "upgrade"):
        exec(newer, {"__name__": __name__})


def test_a_run_has_a_user_whose_memory_is_listed_and_deleted(tmp_path: Path) -> None:
    source = tmp_path / "keep.al"
    source.write_text(
        '(define-workflow keep () (with-memory "kept" :per-user #t (remember "k" 1)))'
    )
    module = alc.load(source)
    with module.AgentsSync(store="memory") as local:
        server = local.serve(port=0)
        with module.AgentsSync.remote(server.url, server.token) as remote:
            for agents in (local, remote):
                agents.keep(user="ann")
                assert agents.memory(user="bob")["entries"] == []
                assert agents.memory(user="ann")["entries"][0]["value"] == 1
                assert agents.delete_memory(user="ann", name="kept") == 1
