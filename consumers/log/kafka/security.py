"""TLS and SASL for Kafka clients, and why a connection failed."""

import logging
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from swaywatch.consumers.base.errors import UsageError


@dataclass(frozen=True)
class Login:
    """Who logs in over SASL, and how."""

    mechanism: str
    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Security:
    """How connections are protected. With neither field they are plain."""

    tls: ssl.SSLContext | None = None
    login: Login | None = None

    def client_options(self) -> dict[str, object]:
        """Return the same as keywords of the client."""
        protocol = "SSL" if self.tls else "PLAINTEXT"
        login = self.login
        if not login:
            return {"security_protocol": protocol, "ssl_context": self.tls}
        username = login.username
        if login.mechanism != "PLAIN":  # SCRAM needs these two escaped, and the client does not.
            username = username.replace("=", "=3D").replace(",", "=2C")
        return {
            "security_protocol": f"SASL_{protocol}",
            "ssl_context": self.tls,
            "sasl_mechanism": login.mechanism,
            "sasl_plain_username": username,
            "sasl_plain_password": login.password,
        }

    def why_refused(self, said: str) -> str | None:
        """Word the failures that the client has logged, unless nothing answered at all."""
        if reason := re.search(r"certificate verify failed: ([^(\n]*?)\.? \(", said):
            return (
                f"has a certificate that is not trusted ({reason[1]}): check --ssl-ca and the host"
            )
        if "ALERT" in said and "CERTIFICATE" in said:
            return "wants a client certificate that it trusts: check --ssl-cert and --ssl-key"
        if "SaslAuthenticationFailed" in said:
            return "refused the login: check --sasl-username, --sasl-mechanism and the password"
        if not re.search("Handshake|disconnected|reset|Sasl", said):
            return None
        # The client often drops the reason that comes with a hang-up.
        suspects = ["--security-protocol"]
        if self.login:
            suspects.append("--sasl-username, --sasl-mechanism and the password")
        if self.tls:
            suspects.append("whether it wants an --ssl-cert")
        return f"hung up: check {'; '.join(suspects)}"


def tls_context(
    authority: Path | None, certificate: Path | None, key: Path | None, key_password: str
) -> ssl.SSLContext:
    """Return TLS settings that always check the broker's certificate and host name."""
    try:
        context = ssl.create_default_context(cafile=authority)
    except OSError as error:
        raise UsageError(f"Cannot use --ssl-ca {authority}: {_reason(error)}.") from None
    try:
        if certificate:
            context.load_cert_chain(certificate, key, lambda: key_password)
    except OSError as error:
        raise UsageError(
            f"Cannot use --ssl-cert and --ssl-key: {_reason(error)}. They must belong together, "
            "and an encrypted key needs its password."
        ) from None
    return context


def _reason(error: OSError) -> str | None:
    return "not readable as PEM" if isinstance(error, ssl.SSLError) else error.strerror


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(record.getMessage())


@contextmanager
def connection_failures() -> Iterator[list[str]]:
    """Collect what the client logs meanwhile about connections. It raises only a plain timeout."""
    collector = _Collector()
    connections = logging.getLogger("kafka.net.manager")
    connections.addHandler(collector)
    try:
        yield collector.lines
    finally:
        connections.removeHandler(collector)
