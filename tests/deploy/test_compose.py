import json
from pathlib import Path

import pytest

from reviewlens.consumer.settings import ServeSettings
from tests.deploy.image import read_stages
from tests.deploy.tools import ROOT, TOOLS, run

pytestmark = pytest.mark.helm


def test_compose_accepts_the_file_and_its_services_agree():
    config = run(TOOLS / "docker-compose", "config", "--format", "json", cwd=ROOT)
    services = json.loads(config)["services"]
    consumer = services["reviewlens"]
    settings = ServeSettings.load({}, consumer["environment"])
    assert consumer["build"]["target"] in read_stages()
    assert consumer["ports"][0]["target"] == settings.http_port

    [address] = settings.bootstrap_servers
    assert f"://{address}" in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    for name, topics in {
        "topics": {settings.input_topic, settings.output_topic, settings.dead_letter_topic},
        "traffic": {settings.input_topic},
        "events": {settings.output_topic},
    }.items():
        [script] = services[name]["command"]
        assert {address, *topics} <= set(script.replace(";", " ").split())
    assert Path(services["traffic"]["volumes"][0]["source"]).is_file()
