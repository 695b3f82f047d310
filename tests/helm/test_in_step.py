"""The chart against the product. These need no tool, so the plain run has them."""

import json
from importlib.metadata import version

import yaml

from reviewlens.consumer.settings import ServeSettings
from tests.helm.chart import CHART
from tests.helm.settings_schema import SCHEMA, definitions


def test_the_schema_has_every_setting_of_serve_and_no_other():
    written = json.loads(SCHEMA.read_text())["definitions"]
    for part, expected in definitions().items():
        assert written[part] == expected, "run python -m tests.helm.settings_schema"
    settable = {*written["settings"]["properties"], *written["secrets"]["properties"]}
    assert settable == set(ServeSettings.model_fields)


def test_the_chart_changes_no_default_but_the_port():
    settings = yaml.safe_load((CHART / "values.yaml").read_text())["settings"]
    assert ServeSettings(**settings) == ServeSettings(http_port=8080)


def test_the_chart_names_this_version():
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version("reviewlens")
