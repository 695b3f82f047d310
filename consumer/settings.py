"""Every setting of the consumer. Each field is a flag, a variable and a Python argument."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)

from reviewlens.schemas.errors import ReviewlensError
from reviewlens.schemas.reviews import ReviewFields

_PREFIX = "REVIEWLENS_"
# What Kubernetes injects for a Service whose name starts with `reviewlens`.
_SERVICE_LINK = re.compile(
    r"REVIEWLENS_PORT=|\w+_SERVICE_(HOST|PORT\w*)=|\w+_PORT_\d+_\w+=|\w+_PORT=(tcp|udp|sctp)://"
)
_ADDRESS = re.compile(r"([\w.-]+|\[[\w:.%]+\])(:(?P<port>[0-9]{1,5}))?")


class SettingsError(ReviewlensError, ValueError):
    """A setting is unknown, malformed or at odds with another."""


def _split_commas(value: object) -> object:
    if isinstance(value, str):
        return tuple(part.strip() for part in value.split(",") if part.strip())
    return value


def _check_addresses(addresses: tuple[str, ...]) -> tuple[str, ...]:
    for address in addresses:
        match = _ADDRESS.fullmatch(address)
        if not match or int(match["port"] or 0) > 65535:
            raise ValueError("give each broker as host:port, with no scheme before it")
    return addresses


Names = Annotated[tuple[str, ...], BeforeValidator(_split_commas)]
Addresses = Annotated[Names, Field(min_length=1), AfterValidator(_check_addresses)]
Name = Annotated[str, Field(min_length=1)]
Topic = Annotated[str, Field(pattern=r"^[a-zA-Z0-9._-]{1,249}$")]
FunctionPath = Annotated[str, Field(pattern=r"^[\w.]+:[\w.]+$")]


class Settings(BaseModel):
    """What `attach` takes. The connection and the logs are its host's."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
        allow_inf_nan=False,
    )

    input_topic: Topic = "reviews.new"
    """Topic of new reviews."""
    output_topic: Topic = "reviews.enriched"
    """Topic for enriched events."""
    dead_letter_topic: Topic = "reviews.dead-letter"
    """Topic for records that are not reviews."""
    group: Name = "reviewlens"
    """Consumer group. Replicas in one group share the partitions."""
    delivery: Literal["at-least-once", "exactly-once"] = "at-least-once"
    """With exactly-once, a read_committed reader sees each result once."""
    start_from: Literal["earliest", "latest"] = "earliest"
    """Where a group with no offsets starts."""

    text_field: Name = "text"
    """Field that holds the text. A dotted path reaches into nested objects."""
    id_field: Name = "review_id"
    """Field that holds the review's id."""
    product_field: Name = "product_id"
    """Field that holds the product's id."""
    keep_fields: Names = ()
    """Input fields to copy to `extra`, separated by commas."""
    missing_text: Literal["dead-letter", "no-text"] = "dead-letter"
    """What becomes of a record without the text field."""
    decoder: FunctionPath | None = None
    """A module:function that turns bytes into a mapping, in place of JSON."""

    bundle: Name = "starter"
    """The models: a folder, a Hugging Face repository or `starter`."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the models run."""
    threads: PositiveInt | None = None
    """Inference threads. By default, the container's CPU quota."""
    batch_size: PositiveInt = 256
    """Most reviews in a micro-batch."""
    batch_wait_ms: Annotated[float, Field(ge=0)] = 2.0
    """How long a micro-batch waits for more reviews."""

    retry_seconds: PositiveFloat = 120.0
    """How long a broker or inference fault may last before the consumer gives up."""
    drain_seconds: PositiveFloat = 15.0
    """How long work in flight may take to finish at a shutdown or a rebalance."""
    session_seconds: PositiveFloat = 30.0
    """How long the group waits for a silent member before it moves its partitions."""
    max_record_bytes: Annotated[int, Field(ge=1024)] | None = None
    """Largest record to write. By default, each topic's max.message.bytes."""

    http_port: Annotated[int, Field(ge=1, le=65535)] | None = None
    """Port for /healthz, /livez, /readyz and /metrics. By default none is opened."""
    http_host: Name = "0.0.0.0"
    """Address that the HTTP port listens on."""

    @classmethod
    def load(cls, arguments: Mapping[str, object], environ: Mapping[str, str] = os.environ) -> Self:
        """Settings from `arguments`, then `REVIEWLENS_*` variables, then the defaults."""
        for name in arguments:
            if name not in cls.model_fields:
                raise _unknown(name, list(cls.model_fields))
        variables = {k: v for k, v in _read_variables(environ).items() if k in cls.model_fields}
        try:
            return cls.model_validate({**variables, **arguments})
        except ValidationError as error:
            first = error.errors()[0]
            where = f"{flag(str(first['loc'][0]))}: " if first["loc"] else ""
            raise SettingsError(where + first["msg"].removeprefix("Value error, ")) from None

    @property
    def review_fields(self) -> ReviewFields:
        return ReviewFields(
            text=self.text_field,
            review_id=self.id_field,
            product_id=self.product_field,
            keep=self.keep_fields,
            missing_text=self.missing_text,
        )

    @model_validator(mode="after")
    def _check_topics(self) -> Self:
        if len({self.input_topic, self.output_topic, self.dead_letter_topic}) < 3:
            raise ValueError(
                "--input-topic, --output-topic and --dead-letter-topic must be three different "
                f"topics, not {self.input_topic}, {self.output_topic} and {self.dead_letter_topic}"
            )
        return self


class ServeSettings(Settings):
    """What `serve` takes: as its own host, it also has a connection and logs to set up."""

    bootstrap_servers: Addresses = ("localhost:9092",)
    """Brokers to ask first, as host:port, separated by commas."""
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    """How to talk to the brokers. With SSL, certificates and host names are verified."""
    ssl_ca_file: FilePath | None = None
    """PEM file of the authorities to trust. By default, the system's."""
    ssl_cert_file: FilePath | None = None
    """PEM file of the client's certificate, for mutual TLS."""
    ssl_key_file: FilePath | None = None
    """PEM file of the client's key, unless the certificate's file holds it."""
    ssl_key_password: SecretStr | None = None
    """Password of the client's key."""
    ssl_key_password_file: FilePath | None = None
    """File that holds the password of the client's key."""
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = "PLAIN"
    """How to sign in under SASL."""
    sasl_username: Name | None = None
    """User name for PLAIN and SCRAM."""
    sasl_password: SecretStr | None = None
    """Password for PLAIN and SCRAM. Other users can see a flag: prefer the file or the variable."""
    sasl_password_file: FilePath | None = None
    """File that holds the password for PLAIN and SCRAM."""
    sasl_token_file: FilePath | None = None
    """File that holds the OAUTHBEARER token. It is read again for each connection."""
    sasl_token_provider: FunctionPath | None = None
    """A module:function that returns an OAUTHBEARER token. It is called for each connection."""

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """Least level to log."""
    log_format: Literal["auto", "json", "text"] = "auto"
    """With auto, text on a terminal and JSON elsewhere."""

    @model_validator(mode="after")
    def _check_security(self) -> Self:
        # Ignoring these would send reviews in the clear while the operator believes otherwise.
        for name in sorted(self.model_fields_set):
            layer = name.partition("_")[0].upper()
            given = getattr(self, name) != ServeSettings.model_fields[name].default
            if given and layer in ("SSL", "SASL") and layer not in self.security_protocol:
                raise ValueError(f"{flag(name)} needs a --security-protocol with {layer} in it")
        if self.ssl_key_file and not self.ssl_cert_file:
            raise ValueError("--ssl-key-file needs --ssl-cert-file")
        if self.ssl_key_password and self.ssl_key_password_file:
            raise ValueError("give --ssl-key-password or --ssl-key-password-file, not both")
        if "SASL" not in self.security_protocol:
            return self
        if self.sasl_mechanism == "OAUTHBEARER":
            if bool(self.sasl_token_file) == bool(self.sasl_token_provider):
                raise ValueError(
                    "OAUTHBEARER needs one of --sasl-token-file and --sasl-token-provider"
                )
        elif not self.sasl_username or bool(self.sasl_password) == bool(self.sasl_password_file):
            raise ValueError(
                f"{self.sasl_mechanism} needs --sasl-username and one of --sasl-password and "
                "--sasl-password-file"
            )
        return self


def flag(name: str) -> str:
    """The command-line flag of a setting."""
    return "--" + name.replace("_", "-")


def variable(name: str) -> str:
    """The environment variable of a setting."""
    return _PREFIX + name.upper()


def _read_variables(environ: Mapping[str, str]) -> dict[str, str]:
    names = {variable(name): name for name in ServeSettings.model_fields}
    values = {}
    for key, value in environ.items():
        if not key.startswith(_PREFIX) or _SERVICE_LINK.match(f"{key}={value}"):
            continue
        if key not in names:
            raise _unknown(key, list(names))
        if value:
            values[names[key]] = value
    return values


def _unknown(name: str, known: list[str]) -> SettingsError:
    if name in ServeSettings.model_fields:
        return SettingsError(f"{name} is a setting of `serve` only; set it on the host instead")
    hint = "".join(f"; did you mean {match}?" for match in get_close_matches(name, known, n=1))
    return SettingsError(f"{name} is not a setting{hint}")
