"""TLS and SASL for Kafka clients, and why a connection failed."""

import logging
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from swaywatch.consumers.base.errors import UsageError


@dataclass(frozen=True)
class Login:
    mechanism: str
    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Security:
    tls: ssl.SSLContext | None = None
    login: Login | None = None

    def client_options(self) -> dict[str, object]:
        protocol = "SSL" if self.tls else "PLAINTEXT"
        if not (login := self.login):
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

    def why_refused(self) -> str | None:
        """Word the failures to connect since `forget_failures`, unless nothing answered at all."""
        said = "\n".join(_failures.lines)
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
        suspects += ["--sasl-username, --sasl-mechanism and the password"] * bool(self.login)
        suspects += ["whether it wants an --ssl-cert"] * bool(self.tls)
        return f"hung up: check {'; '.join(suspects)}"


def tls_context(
    authority: Path | None, certificate: Path | None, key: Path | None, key_password: str
) -> ssl.SSLContext:
    """The broker's certificate and host name are always checked."""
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


class _Failures(logging.Handler):
    """The client raises a plain timeout when it cannot connect, and only logs the cause."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: tuple[str, ...] = ()

    def emit(self, record: logging.LogRecord) -> None:
        self.lines = (*self.lines[-100:], record.getMessage())


_failures = _Failures()
_connections = logging.getLogger("kafka.net.manager")
_connections.handlers, _connections.propagate = [_failures], False
_connections.setLevel(logging.WARNING)


def forget_failures() -> None:
    _failures.lines = ()
