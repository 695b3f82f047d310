import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from reviewlens.schemas.events import enrich
from reviewlens.schemas.reviews import Review

# What readers were promised. It is never regenerated: a breaking change needs a version 2.
VERSION_1 = Path(__file__).with_name("event-v1.schema.json")


def choices(schema, root):
    for choice in schema.get("anyOf", [schema]):
        yield root["$defs"][choice["$ref"].split("/")[-1]] if "$ref" in choice else choice


def compare(promised, given, path, old, new):
    by_type = {choice.get("type"): choice for choice in choices(promised, old)}
    for now in choices(given, new):
        if (was := by_type.get(now.get("type"))) is None:
            yield f"{path} may be {now.get('type')}"
            continue
        for rule in ("const", "minimum", "maximum"):
            if rule in was and was[rule] != now.get(rule):
                yield f"{path} changed its {rule}"
        if not set(was.get("enum", ())) <= set(now.get("enum", ())):
            yield f"{path} lost a value"
        if "items" in was:
            yield from compare(was["items"], now["items"], f"{path}[]", old, new)
        for name, field in was.get("properties", {}).items():
            if name in now.get("required", ()):
                yield from compare(field, now["properties"][name], f"{path}.{name}", old, new)
            else:
                yield f"{path}.{name} may be missing"


def breaks(old, new):
    """The places where an event that `new` allows could trip a reader written for `old`."""
    return list(compare(old, new, "", old, new))


@pytest.fixture
def schema(cli):
    return json.loads(cli("schema").stdout)


@pytest.fixture
def real_events(scorer):
    texts = ["Setup was hard and took hours.", "Thanks", None, "Этот чайник быстро кипятит воду"]
    return [
        enrich(Review(text), result, event_id="e", model=scorer.model).model_dump(mode="json")
        for text, result in zip(texts, scorer.score(texts), strict=True)
    ]


def test_no_change_breaks_a_reader_of_version_1(schema):
    assert breaks(json.loads(VERSION_1.read_text()), schema) == []


def test_that_check_sees_each_kind_of_break_and_allows_additions(schema):
    schema["properties"]["added"] = {"type": "string"}
    schema["$defs"]["Complexity"]["properties"]["label"]["enum"].append("added")
    schema["required"].remove("text")
    schema["properties"]["status"]["enum"].remove("no_text")
    schema["$defs"]["Term"]["properties"]["start"] = {"type": "string"}
    schema["$defs"]["Usefulness"]["properties"]["rank"]["maximum"] = 1
    assert set(breaks(json.loads(VERSION_1.read_text()), schema)) == {
        ".text may be missing",
        ".status lost a value",
        ".usefulness.rank changed its maximum",
        ".usefulness.terms[].start may be string",
        ".complexity.terms[].start may be string",
    }


def test_real_events_are_valid_against_both_documents(cli, schema, real_events):
    Draft202012Validator.check_schema(schema)
    document = json.loads(cli("schema", "--asyncapi").stdout)
    payload = document["channels"]["event"]["messages"]["event"]["payload"]
    for described in (schema, {**payload, "components": document["components"]}):
        validator = Draft202012Validator(described)
        assert all(map(validator.is_valid, real_events))
        assert not validator.is_valid({**real_events[0], "usefulness": {}})


def test_asyncapi_follows_the_consumers_variables(cli):
    variables = {"REVIEWLENS_INPUT_TOPIC": "shop.reviews", "REVIEWLENS_TEXT_FIELD": "data.body"}
    channels = json.loads(cli("schema", "--asyncapi", env=variables).stdout)["channels"]
    topics = [channel["address"] for channel in channels.values()]
    assert topics == ["shop.reviews", "reviews.enriched", "reviews.dead-letter"]
    review = Draft202012Validator(channels["review"]["messages"]["review"]["payload"])
    assert review.is_valid({"data": {"body": "Sturdy"}, "review_id": 7})
    assert not review.is_valid({"text": "Sturdy"})
