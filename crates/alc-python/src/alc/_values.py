"""Values as JSON and back, with every digit."""

import base64
import dataclasses
import datetime
import enum
import json
import os
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from ._errors import Error


class Model(BaseModel):
    """A record. Its constraints are checked by the engine, when it is sent."""

    model_config = ConfigDict(
        defer_build=True, extra="forbid", populate_by_name=True, protected_namespaces=()
    )

    __omitted__: ClassVar[tuple[str, ...]] = ()


class File(Model):
    """An image or a PDF. Its content decides its media type, which the engine fills in."""

    name: str
    data: bytes = Field(repr=False)
    media_type: str | None = None

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        with open(path, "rb") as file:
            return cls(name=os.path.basename(path), data=file.read())

    @model_validator(mode="before")
    @classmethod
    def _from_engine(cls, value: Any) -> Any:
        if not isinstance(value, dict) or "$file" not in value:
            return value
        file = value["$file"]
        data = base64.b64decode(file["base64"]) if "base64" in file else None
        return {"name": file.get("name"), "data": data, "media_type": file.get("media_type")}


@cache
def _keys(model: type[Model]) -> list[tuple[str, str]]:
    return [(name, it.serialization_alias or name) for name, it in model.model_fields.items()]


def _record(model: Model) -> dict[str, Any]:
    """A `None` is written only if it was given, and JSON may have a null there."""
    values, given = model.__dict__, model.model_fields_set
    record = {
        key: values[name]
        for name, key in _keys(type(model))
        if values[name] is not None or (name in given and name not in model.__omitted__)
    }
    return record | (model.model_extra or {})


# `json` writes no number but an int or a float. A decimal goes as a string behind this mark, which
# no data can hold, and then loses its quotes.
_MARK = os.urandom(12).hex()


def _plain(value: Any) -> Any:
    match value:
        case File():
            return {"$file": {"name": value.name, "base64": base64.b64encode(value.data).decode()}}
        case Model():
            return _record(value)
        case BaseModel():
            return value.model_dump(by_alias=True)
        case Decimal() if value.is_finite():
            return f"{_MARK}{value}"
        case datetime.date():
            return value.isoformat()
        case enum.Enum():
            return value.value
        case Mapping():
            return dict(value)
        case os.PathLike():
            return os.fspath(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"JSON cannot hold this {type(value).__name__}")


_encoder = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
)


def encode(value: object) -> bytes:
    try:
        text = _encoder.encode(value)
        return (re.sub(f'"{_MARK}([^"]*)"', r"\1", text) if _MARK in text else text).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise Error("ERR_INVALID_INPUT", f"a value is not JSON: {error}") from error


def _number(digits: str) -> float | Decimal:
    """The engine marks a typed decimal with `E0`. In a trace, one may come unmarked."""
    may_round = len(digits) > 16 and Decimal(repr(float(digits))) != Decimal(digits)
    return Decimal(digits) if may_round or digits.endswith("E0") else float(digits)


decode = json.JSONDecoder(parse_float=_number).decode


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def as_type(kind: Any, value: object, what: str) -> Any:
    if kind is Any or type(value) is kind:
        return value
    try:
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return kind.model_validate(value)
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}"
        raise Error("ERR_VALUE_TYPE", f"{what} does not fit its Python type: {problem}") from error
