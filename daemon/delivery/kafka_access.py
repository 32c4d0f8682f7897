"""From the options to a way into Kafka. Secrets come only from variables and files."""

import os
from pathlib import Path

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.log.kafka.broker import Broker
from swaywatch.consumers.log.kafka.cluster import KafkaLog
from swaywatch.consumers.log.kafka.security import Login, Security, tls_context
from swaywatch.daemon.config.loading import flag
from swaywatch.daemon.config.options import LogOptions


def open_kafka(options: LogOptions) -> KafkaLog:
    """Connect to the cluster that --bootstrap names."""
    return KafkaLog(broker_for(options))


def broker_for(options: LogOptions) -> Broker:
    """Check the options for Kafka, and read the secrets. Nothing is connected yet."""
    if options.bootstrap is None:
        raise UsageError("Name a Kafka broker with --bootstrap HOST:PORT.")
    return Broker(",".join(options.bootstrap), _security(options))


def _security(options: LogOptions) -> Security:
    """Unless a protocol is named, any of these options turns TLS on."""
    given = {
        family: [flag(name) for name, value in options if name.startswith(f"{family}_") and value]
        for family in ("sasl", "ssl")
    }
    protocol = options.security_protocol
    if protocol is None and given["sasl"]:
        protocol = "sasl_ssl"
    elif protocol is None:
        protocol = "ssl" if given["ssl"] else "plaintext"
    for family, flags in given.items():
        if flags and family not in protocol.split("_"):
            raise UsageError(f"{flags[0]} has no use with --security-protocol {protocol}.")
    if options.ssl_key and not options.ssl_cert:
        raise UsageError("--ssl-key needs --ssl-cert.")
    tls = None
    if protocol.endswith("ssl"):
        password = _secret("ssl_key_password", options.ssl_key_password_file)
        tls = tls_context(options.ssl_ca, options.ssl_cert, options.ssl_key, password)
    return Security(tls, _login(options) if protocol.startswith("sasl") else None)


def _login(options: LogOptions) -> Login:
    password = _secret("sasl_password", options.sasl_password_file)
    if not (options.sasl_username and password):
        raise UsageError(
            "SASL needs --sasl-username, and a password in SWAYWATCH_SASL_PASSWORD or in the "
            "file that --sasl-password-file names."
        )
    return Login((options.sasl_mechanism or "plain").upper(), options.sasl_username, password)


def _secret(name: str, path: Path | None) -> str:
    if path is None:
        return os.environ.get(f"SWAYWATCH_{name.upper()}", "")
    try:
        return path.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except (OSError, ValueError) as error:
        # The name stays out of the message, in case it is the password itself.
        cause = error.strerror if isinstance(error, OSError) else "It is not UTF-8"
        raise UsageError(f"Cannot read the file of {flag(f'{name}_file')}: {cause}.") from None
