"""The reference validator. For each `[schema, values]` in its input, prints which are valid."""

import json
import sys

from jsonschema import Draft202012Validator as Validator

verdicts: list[list[bool]] = []
for schema, values in json.load(sys.stdin):
    Validator.check_schema(schema)
    validator = Validator(schema, format_checker=Validator.FORMAT_CHECKER)
    verdicts.append([validator.is_valid(value) for value in values])
print(json.dumps(verdicts))
