"""The part of values.schema.json that follows from `serve`. Run this module to write it."""

import json
from pathlib import Path

from reviewlens.consumer.settings import ServeSettings

SCHEMA = Path(__file__).parents[2] / "helm" / "values.schema.json"

_CONSTRAINTS = ("type", "enum", "pattern", "minLength", "minimum", "exclusiveMinimum", "maximum")


def definitions():
    settings, secrets = {}, {}
    for name, field in ServeSettings.model_json_schema()["properties"].items():
        shape = field.get("anyOf", [field])[0]
        if shape.get("format") in ("password", "file-path") or name == "sasl_username":
            secrets[name] = {"$ref": "#/definitions/secretKey"}
        if shape["type"] == "array":
            settings[name] = {"type": ["array", "string"], "items": {"type": "string"}}
        elif shape.get("format") != "password":
            settings[name] = {key: shape[key] for key in _CONSTRAINTS if key in shape}
    return {
        part: {"type": "object", "additionalProperties": False, "properties": properties}
        for part, properties in {"settings": settings, "secrets": secrets}.items()
    }


if __name__ == "__main__":
    schema = json.loads(SCHEMA.read_text())
    schema["definitions"].update(definitions())
    SCHEMA.write_text(json.dumps(schema, indent=2) + "\n")
