"""Prints the schema that Pydantic writes for an invoice. With `digits`, decimals get a pattern."""

# The linter does not install Pydantic, so it knows nothing of these base classes.
# mypy: allow-subclassing-any

import json
import sys
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema

Money = Annotated[Decimal, Field(ge=0, decimal_places=2)]


class Currency(StrEnum):
    EUR = "EUR"
    USD = "USD"


class Line(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sku: str = Field(pattern=r"^[A-Z]{2}-[0-9]+$", max_length=8, description="The stock code")
    count: int = Field(gt=0, le=100)
    price: Money


class Section(BaseModel):
    title: str = Field(min_length=1)
    parts: list["Section"] = []


class Card(BaseModel):
    method: Literal["card"]
    amount: Decimal = Field(gt=0, max_digits=6, decimal_places=2)


class Split(BaseModel):
    method: Literal["split"]
    shares: list[Annotated["Card | Split", Field(discriminator="method")]]


class Invoice(BaseModel):
    issued: date
    sent: datetime
    lines: list[Line] = Field(min_length=1, max_length=3)
    currency: Currency = Currency.EUR
    taxes: dict[str, Money]
    terms: Section
    payment: Card | Split = Field(discriminator="method")
    discount: float = Field(ge=0, le=1)
    place: tuple[str, int]
    tags: set[str]
    paid: bool
    buyer: str | None
    note: str | None = None


class WithDigits(GenerateJsonSchema):
    def get_decimal_pattern(self, schema: Any) -> str:  # noqa: ANN401
        return str(self.build_decimal_pattern(schema))


generator = WithDigits if sys.argv[1:] == ["digits"] else GenerateJsonSchema
print(json.dumps(Invoice.model_json_schema(schema_generator=generator)))
