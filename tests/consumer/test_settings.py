import pytest

from reviewlens.consumer.settings import ServeSettings, Settings, SettingsError


def test_an_argument_beats_a_variable_which_beats_the_default():
    environ = {"REVIEWLENS_GROUP": "variable", "REVIEWLENS_KEEP_FIELDS": "a, b.c"}
    settings = Settings.load({"group": "argument"}, environ)
    assert (settings.group, settings.keep_fields) == ("argument", ("a", "b.c"))
    assert settings.input_topic == "reviews.new"


def test_what_kubernetes_injects_for_a_service_is_not_a_setting():
    environ = {
        "REVIEWLENS_PORT": "tcp://10.0.0.1:8080",
        "REVIEWLENS_SERVICE_HOST": "10.0.0.1",
        "REVIEWLENS_SERVICE_PORT_HTTP": "8080",
        "REVIEWLENS_PORT_8080_TCP_ADDR": "10.0.0.1",
        "REVIEWLENS_HTTP_PORT": "tcp://10.0.0.2:8080",
    }
    assert ServeSettings.load({}, environ) == ServeSettings()


@pytest.mark.parametrize(
    ("arguments", "environ", "message"),
    [
        ({"input_topik": "a"}, {}, "did you mean input_topic"),
        ({}, {"REVIEWLENS_GROPU": "a"}, "did you mean REVIEWLENS_GROUP"),
        ({"batch_size": 0}, {}, "--batch-size"),
        ({"output_topic": "reviews.new"}, {}, "three different topics"),
        ({"sasl_password": "hunter2"}, {}, "needs a --security-protocol with SASL"),
        ({"security_protocol": "SASL_SSL", "sasl_password": "hunter2"}, {}, "--sasl-username"),
        ({"bootstrap_servers": "kafka:nine"}, {}, "--bootstrap-servers"),
        ({"bootstrap_servers": "PLAINTEXT://kafka:9092"}, {}, "--bootstrap-servers"),
        ({"bootstrap_servers": "kafka:99999"}, {}, "--bootstrap-servers"),
    ],
)
def test_a_wrong_setting_is_refused_by_name_without_its_secret(arguments, environ, message):
    with pytest.raises(SettingsError, match=message) as refusal:
        ServeSettings.load(arguments, environ)
    assert "hunter2" not in str(refusal.value)
