"""The shop's own database, and the agent's tools on it."""

import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol

import psycopg
from alc import Call, ToolError

ORDERS = [
    ("A-1", "ann", "kettle", "89.90"),
    ("A-2", "ann", "tea towel", "6.50"),
    ("B-1", "bob", "whisk", "12.00"),
]


class Refund(Protocol):
    order: str
    amount: Decimal


class Shop:
    def __init__(self, database_url: str | None) -> None:
        self.database_url = database_url
        self.query(
            "CREATE TABLE IF NOT EXISTS shop_orders"
            " (id TEXT PRIMARY KEY, customer TEXT, item TEXT, price TEXT, refund_key TEXT)"
        )
        for order in ORDERS:
            self.query(
                "INSERT INTO shop_orders VALUES (?, ?, ?, ?, NULL) ON CONFLICT DO NOTHING", *order
            )

    def query(self, sql: str, *values: str) -> list[tuple[Any, ...]]:
        if self.database_url:
            with psycopg.connect(self.database_url) as postgres:
                cursor = postgres.execute(sql.replace("?", "%s").encode(), values)
                return cursor.fetchall() if cursor.description else []
        with closing(sqlite3.connect(Path(__file__).with_name("shop.db"))) as file, file:
            return file.execute(sql, values).fetchall()

    def list_orders(self, _: object, call: Call) -> list[dict[str, object]]:
        rows = self.query(
            "SELECT id, item, price, refund_key FROM shop_orders WHERE customer = ? ORDER BY id",
            call.deps["customer"],
        )
        return [
            {"order": order, "item": item, "price": Decimal(price), "refunded": key is not None}
            for order, item, price, key in rows
        ]

    def refund(self, input: Refund, call: Call) -> str:
        # After a crash the call comes again under the same key, and finds its own refund.
        paid = self.query(
            "UPDATE shop_orders SET refund_key = ? WHERE id = ? AND customer = ?"
            " AND (refund_key IS NULL OR refund_key = ?) RETURNING id",
            call.key,
            input.order,
            call.deps["customer"],
            call.key,
        )
        if not paid:
            raise ToolError(f"order {input.order} has been refunded already")
        return f"Paid {input.amount} euros back."
