"""The broker of `serve`: addresses, TLS and SASL."""

import asyncio
import inspect
import ssl
from collections.abc import Callable
from functools import partial
from pathlib import Path

from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaError
from faststream.kafka import KafkaBroker
from faststream.security import (
    BaseSecurity,
    SASLOAuthBearer,
    SASLPlaintext,
    SASLScram256,
    SASLScram512,
)
from pydantic import SecretStr

from reviewlens.consumer.blocking import off_loop
from reviewlens.consumer.functions import import_function
from reviewlens.consumer.logs import describe
from reviewlens.consumer.settings import ServeSettings, SettingsError

_TOKEN_SECONDS = 15
_PASSWORD_MECHANISMS: dict[str, Callable[[str, str, ssl.SSLContext | None], BaseSecurity]] = {
    "PLAIN": SASLPlaintext,
    "SCRAM-SHA-256": SASLScram256,
    "SCRAM-SHA-512": SASLScram512,
}


class _Tokens(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, source: Callable[[], object]) -> None:
        self._source = source

    async def token(self) -> str:
        try:
            # aiokafka sets no deadline on this step of signing in.
            async with asyncio.timeout(_TOKEN_SECONDS):
                token = await off_loop(self._source)
                return str(await token if inspect.isawaitable(token) else token)
        except Exception as error:
            # Any other kind of error would end aiokafka's background tasks instead of one attempt.
            raise KafkaError(f"cannot get an OAUTHBEARER token ({describe(error)})") from None


def kafka_broker(settings: ServeSettings) -> KafkaBroker:
    """A broker that holds the connection's settings and opens no connection of its own."""
    return KafkaBroker(
        settings.bootstrap_servers,
        client_id="reviewlens",
        security=_security(settings),
        sasl_oauth_token_provider=_tokens(settings),
        consumer_only=True,
        logger=None,
    )


def _security(settings: ServeSettings) -> BaseSecurity:
    context = _tls(settings) if "SSL" in settings.security_protocol else None
    if "SASL" not in settings.security_protocol:
        return BaseSecurity(context)
    if settings.sasl_mechanism == "OAUTHBEARER":
        return SASLOAuthBearer(context)
    password = _secret(settings.sasl_password, settings.sasl_password_file)
    mechanism = _PASSWORD_MECHANISMS[settings.sasl_mechanism]
    return mechanism(settings.sasl_username or "", password, context)


def _tls(settings: ServeSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ssl_ca_file)
    except OSError as error:
        raise SettingsError("--ssl-ca-file: cannot read PEM certificates from it") from error
    if settings.ssl_cert_file:
        # An empty password, unlike None, keeps OpenSSL from prompting on the terminal.
        password = _secret(settings.ssl_key_password, settings.ssl_key_password_file)
        try:
            context.load_cert_chain(settings.ssl_cert_file, settings.ssl_key_file, password)
        except OSError as error:
            raise SettingsError(
                "--ssl-cert-file: cannot load the certificate and its key; check that both are "
                "PEM, that they match, and the key's password"
            ) from error
    return context


def _tokens(settings: ServeSettings) -> _Tokens | None:
    if settings.sasl_token_file:
        return _Tokens(partial(_secret, None, settings.sasl_token_file))
    if settings.sasl_token_provider:
        return _Tokens(import_function("sasl_token_provider", settings.sasl_token_provider))
    return None


def _secret(value: SecretStr | None, file: Path | None) -> str:
    if file is None:
        return value.get_secret_value() if value else ""
    try:
        return file.read_text("utf-8-sig").rstrip("\r\n")
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"cannot read the secret in {file} ({describe(error)})") from None
