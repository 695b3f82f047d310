"""The events and their topics, described for other programs."""

from importlib.metadata import version
from typing import Any

from reviewlens.consumer.settings import Settings
from reviewlens.schemas.events import Event
from reviewlens.schemas.reviews import MAX_TEXT_LENGTH

_DEAD_LETTER_HEADERS = {
    "reviewlens-reason": "Why the record is not a review.",
    "reviewlens-topic": "The topic that held it.",
    "reviewlens-partition": "Its partition there.",
    "reviewlens-offset": "Its offset there.",
}


def json_schema() -> dict[str, Any]:
    """The JSON Schema of an enriched event."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | Event.model_json_schema(mode="serialization")


def asyncapi(settings: Settings) -> dict[str, Any]:
    """The AsyncAPI 3 document of a consumer with these settings."""
    event = Event.model_json_schema(
        mode="serialization", ref_template="#/components/schemas/{model}"
    )
    parts = event.pop("$defs")
    headers = {
        name: {"type": "string", "description": about}
        for name, about in _DEAD_LETTER_HEADERS.items()
    }
    topics = {
        "review": ("receive", settings.input_topic, {"payload": _review_schema(settings)}),
        "event": (
            "send",
            settings.output_topic,
            {
                "summary": "Keeps its input's key. A tombstone is passed on as a tombstone.",
                "payload": {"$ref": "#/components/schemas/Event"},
            },
        ),
        "deadLetter": (
            "send",
            settings.dead_letter_topic,
            {
                "summary": "A record that is not a review, with its key and bytes unchanged.",
                "contentType": "application/octet-stream",
                "headers": {"type": "object", "properties": headers, "required": list(headers)},
            },
        ),
    }
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "reviewlens", "version": version("reviewlens")},
        "defaultContentType": "application/json",
        "channels": {
            name: {"address": topic, "messages": {name: message}}
            for name, (_, topic, message) in topics.items()
        },
        "operations": {
            name: {"action": action, "channel": {"$ref": f"#/channels/{name}"}}
            for name, (action, _, _) in topics.items()
        },
        "components": {"schemas": {"Event": event, **parts}},
    }


def _review_schema(settings: Settings) -> dict[str, Any]:
    an_id = {"type": ["string", "integer", "null"]}
    text = {"type": ["string", "null"], "maxLength": MAX_TEXT_LENGTH}
    root: dict[str, Any] = {"type": "object"}
    for path, schema, required in (
        (settings.text_field, text, settings.missing_text == "dead-letter"),
        (settings.id_field, an_id, False),
        (settings.product_field, an_id, False),
    ):
        node = root
        for name in path.split("."):
            if required:
                node["required"] = [name]
            node = node.setdefault("properties", {}).setdefault(name, {"type": "object"})
        node.update(schema)
    return root
