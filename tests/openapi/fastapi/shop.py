"""A shop's API on a free loopback port. It prints the port, and then its OpenAPI document."""

# The linter does not install Pydantic, so it knows nothing of these base classes.
# mypy: allow-subclassing-any

import json
import socket
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Literal

import uvicorn
from fastapi import Cookie, Depends, FastAPI, Form, Header, HTTPException, Query, UploadFile
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field


def signed_in(given: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> None:
    if given.credentials != "shop-token-91d3":
        raise HTTPException(401, "wrong token")


app = FastAPI(dependencies=[Depends(signed_in)], generate_unique_id_function=lambda it: it.name)


class Part(BaseModel):
    name: str
    parts: list["Part"] = []


class Order(BaseModel):
    id: int
    customer: str
    status: Literal["open", "paid", "refunded"]
    total: float
    placed: datetime = datetime(2027, 1, 2, 3, 4)
    note: str | None = "fragile"
    gift: bool = True
    contents: Part = Part(name="box", parts=[Part(name="lid")])


class Refund(BaseModel):
    customer: str
    order: int
    amount: Annotated[Decimal, Field(gt=0)]


class Changes(BaseModel):
    note: str | None = None
    gift: bool = False
    total: float | None = None


ORDERS = {
    1: Order(id=1, customer="ann", status="paid", total=30),
    2: Order(id=2, customer="bob", status="paid", total=900),
    3: Order(id=3, customer="ann", status="open", total=5),
}


@app.get("/orders")
def list_orders(customer: str, status: Annotated[list[str] | None, Query()] = None) -> list[Order]:
    """The customer's orders."""
    own = [order for order in ORDERS.values() if order.customer == customer]
    return [order for order in own if status is None or order.status in status]


@app.get("/customers/{customer}/orders/{id}")
def get_order(customer: str, id: int) -> Order:
    if id not in ORDERS or ORDERS[id].customer != customer:
        raise HTTPException(404, "no such order")
    return ORDERS[id]


@app.patch("/customers/{customer}/orders/{id}")
def change_order(customer: str, id: int, changes: Changes) -> Order:
    ORDERS[id] = get_order(customer, id).model_copy(update=changes.model_dump(exclude_unset=True))
    return ORDERS[id]


@app.delete("/customers/{customer}/orders/{id}", status_code=204)
def cancel_order(customer: str, id: int) -> None:
    del ORDERS[get_order(customer, id).id]


@app.post("/refunds", status_code=201)
def create_refund(refund: Refund, idempotency_key: Annotated[str, Header(min_length=8)]) -> str:
    get_order(refund.customer, refund.order).status = "refunded"
    return f"{refund.amount} to {refund.customer}"


@app.post("/reviews")
def post_review(
    text: Annotated[str, Form()],
    stars: Annotated[list[int], Form()],
    x_locale: Annotated[str, Header()],
    theme: Annotated[str, Cookie()],
) -> list[str]:
    return [text, str(stars), x_locale, theme]


@app.post("/receipts")
async def upload_receipts(title: Annotated[str, Form()], files: list[UploadFile]) -> list[str]:
    return [title] + [f"{it.filename} {it.content_type} {await it.read()!r}" for it in files]


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], json.dumps(app.openapi()), sep="\n", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
