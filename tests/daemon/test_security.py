"""TLS and SASL against the real broker, and where secrets must not go."""

from contextlib import closing

import pytest
import trustme
from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion

from swaywatch.consumers.base.errors import LogError, UsageError
from swaywatch.daemon.config.loading import load_settings
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.kafka_access import broker_for, open_kafka
from tests.support.command import swaywatch
from tests.support.events import lines
from tests.support.kafka import wait_until
from tests.support.listeners import PASSWORD, USER, pkcs8
from tests.support.site import SMALL, chatter, replayed

SCRAM_USER = "odd=name,really"


@pytest.fixture
def site(kafka_site):
    return kafka_site


@pytest.fixture(scope="module")
def secure(cluster):
    for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
        info = ScramCredentialInfo(mechanism, 4096)
        change = UserScramCredentialUpsertion(SCRAM_USER, info, PASSWORD.encode())
        cluster.admin.alter_user_scram_credentials([change])[SCRAM_USER].result(30)

    def known():
        described = cluster.admin.describe_user_scram_credentials().result(30).get(SCRAM_USER)
        return described and len(described.scram_credential_infos) == 2

    wait_until(known, "the broker knows the user")
    return cluster.secure


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("SWAYWATCH_SASL_PASSWORD", PASSWORD)
    monkeypatch.setattr("swaywatch.consumers.log.kafka.broker._BOOTSTRAP_TIMEOUT_MS", 1500)


def connect(secure, listener, host="127.0.0.1", **options):
    address = secure.addresses[listener].replace("127.0.0.1", host)
    with closing(open_kafka(Settings(bootstrap=address, **options))) as kafka:
        return kafka.topics(["absent"])


def test_feed_run_and_tail_work_over_tls_with_scram_and_show_no_secret(site, secure, tmp_path):
    events, path = chatter(40), tmp_path / "password"
    path.write_text(f"\ufeff{PASSWORD}\r\n")
    site.log = (
        *("--bootstrap", secure.addresses["LOGIN"], "--prefix", site.prefix, "--ssl-ca", secure.ca),
        *("--sasl-mechanism", "SCRAM-SHA-512", "--sasl-username", SCRAM_USER),
        *("--sasl-password-file", path),
    )
    shown = site.feed("-", stdin=lines(events)).stderr
    with site.daemon(*SMALL, "--grace", "1s") as daemon:
        daemon.wait_for_log("Published")
        shown += "".join(daemon.get(route)[1] for route in ("/", "/metrics", "/api/seeds"))
        assert daemon.stop() == 0
        shown += daemon.log()
    shown += site.run_to_end(*SMALL).stderr
    tail = swaywatch("tail", "--until-end", "--json", *site.log)
    assert site.published() == replayed(events, *SMALL)
    assert set(site.published()) <= set(tail.stdout.splitlines())
    assert PASSWORD.encode() not in (shown + tail.stderr).encode() + site.stored_bytes()


def test_each_way_in(secure):
    trust = {"ssl_ca": secure.ca}
    assert connect(secure, "TLS", **trust) == {}
    assert connect(secure, "MUTUAL", ssl_cert=secure.client, **trust) == {}
    assert connect(secure, "LOGIN", sasl_username=USER, **trust) == {}
    scram = {"sasl_username": SCRAM_USER, "sasl_mechanism": "scram-sha-256"}
    assert connect(secure, "LOGIN", **scram, **trust) == {}
    assert connect(secure, "OPEN", sasl_username=USER, security_protocol="SASL_PLAINTEXT") == {}


@pytest.mark.parametrize(
    ("listener", "options", "cause"),
    [
        ("TLS", {"security_protocol": "ssl", "ssl_ca": None}, "certificate that is not trusted"),
        ("TLS", {"host": "localhost"}, "not trusted .Hostname mismatch"),
        ("TLS", {"ssl_ca": None}, "check --security-protocol"),
        ("MUTUAL", {}, "--ssl-cert"),
        ("LOGIN", {"sasl_username": "stranger"}, "--sasl-username.* the password"),
        ("LOGIN", {"sasl_username": USER, "sasl_mechanism": "scram-sha-512"}, "the password"),
        ("LOGIN", {}, "check --security-protocol"),
        # A password goes out in the clear only if that is asked for by name.
        ("OPEN", {"sasl_username": USER, "ssl_ca": None}, "check --security-protocol"),
        (
            "OPEN",
            {
                "sasl_username": USER,
                "sasl_mechanism": "scram-sha-256",
                "security_protocol": "sasl_plaintext",
                "ssl_ca": None,
            },
            "--sasl-mechanism",
        ),
    ],
)
def test_a_refusal_names_its_cause(secure, listener, options, cause):
    with pytest.raises(LogError, match=cause) as refusal:
        connect(secure, listener, **{"ssl_ca": secure.ca, **options})
    assert PASSWORD not in str(refusal.value)


def test_an_encrypted_key_needs_its_password(tmp_path, monkeypatch):
    certificate, files = trustme.CA().issue_cert("client"), {}
    for name, content in (
        ("ssl_cert", certificate.cert_chain_pems[0].bytes()),
        ("ssl_key", pkcs8(certificate, b"open sesame")),
    ):
        files[name] = tmp_path / name
        files[name].write_bytes(content)
    settings = Settings(bootstrap="127.0.0.1:9092", **files)
    with pytest.raises(UsageError, match="needs its password"):
        broker_for(settings)
    monkeypatch.setenv("SWAYWATCH_SSL_KEY_PASSWORD", "open sesame")
    assert broker_for(settings).security.tls.check_hostname


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (f'sasl_password = "{PASSWORD}"', "Keep secrets out"),
        (f'bootstrap = "{USER}:{PASSWORD}@127.0.0.1:9092"', "takes no login"),
        (f'sasl_username = "u"\nsasl_password_file = "{PASSWORD}"', "Cannot read the file"),
        ('ssl_ca = "absent.pem"', "No such file"),
        (f'ssl_ca = "{__file__}"', "not readable as PEM"),
        ('security_protocol = "plaintext"\nssl_ca = "x"', "--ssl-ca has no use"),
        ('sasl_mechanism = "plain"', "SASL needs --sasl-username"),
    ],
)
def test_a_slip_is_named_without_the_secret(tmp_path, line, complaint):
    config = tmp_path / "config.toml"
    config.write_text(line)
    with pytest.raises(UsageError, match=complaint) as refusal:
        broker_for(
            load_settings(
                dict.fromkeys(Settings.model_fields), str(config), {"bootstrap": "127.0.0.1:9092"}
            )
        )
    assert PASSWORD not in str(refusal.value)
