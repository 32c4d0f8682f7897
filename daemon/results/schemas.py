"""JSON Schemas of the event and both messages. `make schemas` writes them to deploy/."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from swaywatch.consumers.events.event import Event
from swaywatch.daemon.results.messages import SeedSet, Shift

# What `check_event` adds to the fields' own types.
_EVENT_RULE = {
    "if": {"properties": {"kind": {"const": "delete"}}},
    "then": {"required": ["ref"]},
    "else": {"required": ["time", "actor"]},
}


class _Generator(GenerateJsonSchema):
    def bytes_schema(self, schema: core_schema.BytesSchema) -> JsonSchemaValue:
        """Ids are bytes only inside the program."""
        return {
            key: value for key, value in super().bytes_schema(schema).items() if key != "format"
        }

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schemas() -> dict[str, str]:
    """Return the text of each file, by its name."""
    models: dict[str, Any] = {"event": Event, "seeds": SeedSet, "shift": Shift}
    texts = {}
    for name, model in models.items():
        schema = TypeAdapter(model).json_schema(schema_generator=_Generator)
        rule = _EVENT_RULE if model is Event else {"required": ["schema", *schema["required"]]}
        whole = {"$schema": _Generator.schema_dialect, **schema, **rule}
        texts[f"{name}.schema.json"] = json.dumps(whole, indent=2) + "\n"
    return texts


if __name__ == "__main__":
    for file_name, text in schemas().items():
        Path(sys.argv[1], file_name).write_text(text, encoding="utf-8")
