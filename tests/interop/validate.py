"""Checks scenes against a JSON Schema, and prints the name of each one that breaks it."""

import json
import sys
import tomllib
from pathlib import Path

from jsonschema import Draft7Validator

schema = json.loads(Path(sys.argv[1]).read_text())
Draft7Validator.check_schema(schema)
for name in sys.argv[2:]:
    if not Draft7Validator(schema).is_valid(tomllib.loads(Path(name).read_text())):
        print(name)
