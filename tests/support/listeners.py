"""The test broker's TLS and SASL listeners, with a throwaway authority."""

import trustme
from cryptography.hazmat.primitives import serialization

USER, PASSWORD = "watcher", "hunter2-s3cret"
LISTENERS = {"TLS": "SSL", "MUTUAL": "SSL", "LOGIN": "SASL_SSL", "OPEN": "SASL_PLAINTEXT"}
_MODULES = "org.apache.kafka.common.security"


class Listeners:
    def __init__(self, folder, plain_port, controller_port, ports):
        self.addresses = {
            name: f"127.0.0.1:{port}" for name, port in zip(LISTENERS, ports, strict=True)
        }
        self.ca, self.client = folder / "ca.pem", folder / "client.pem"
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca)
        authority.issue_cert("client").private_key_and_cert_chain_pem.write_to_path(self.client)
        own = authority.issue_cert("127.0.0.1")
        (folder / "broker.pem").write_bytes(pkcs8(own) + own.cert_chain_pems[0].bytes())

        named = {"PLAINTEXT": f"127.0.0.1:{plain_port}", **self.addresses}
        advertised = ",".join(f"{name}://{address}" for name, address in named.items())
        protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **LISTENERS}
        plain = f'{_MODULES}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
        scram = f"{_MODULES}.scram.ScramLoginModule required;"
        properties = {
            "listeners": f"{advertised},CONTROLLER://127.0.0.1:{controller_port}",
            "advertised.listeners": advertised,
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.ca,
            "listener.name.mutual.ssl.client.auth": "required",
            "listener.name.login.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.login.plain.sasl.jaas.config": plain,
            "listener.name.login.scram-sha-256.sasl.jaas.config": scram,
            "listener.name.login.scram-sha-512.sasl.jaas.config": scram,
            "listener.name.open.sasl.enabled.mechanisms": "PLAIN",
            "listener.name.open.plain.sasl.jaas.config": plain,
        }
        lines = (f"{name}={value}\n" for name, value in properties.items())
        (folder / "more.properties").write_text("".join(lines))


def pkcs8(certificate, password=None):
    """Java reads keys only in this form."""
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    lock = (
        serialization.BestAvailableEncryption(password)
        if password
        else serialization.NoEncryption()
    )
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock)
