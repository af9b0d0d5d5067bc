"""A server that leaves out its intermediate certificate."""

import datetime
import ipaddress
import ssl
from typing import NamedTuple

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID, NameOID

from crawlproject.fetch import guard, transfer
from crawlproject.fetch.errors import FetchError
from tests.test_client import fetch, fetch_together


class Issued(NamedTuple):
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    def encoded(self, encoding=Encoding.DER):
        return self.certificate.public_bytes(encoding)


def issue(name, issuer=None, issuer_url=None, address=None):
    """An authority's certificate, or with an `address` a server's."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject, day = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)]), datetime.timedelta(1)
    issuer_name = issuer.certificate.subject if issuer else subject
    draft = x509.CertificateBuilder(issuer_name, subject, key.public_key(), x509.random_serial_number())
    draft = draft.not_valid_before(now - day).not_valid_after(now + day)
    draft = draft.add_extension(x509.BasicConstraints(not address, None), True)
    if address:
        names = [x509.IPAddress(ipaddress.ip_address(address))]
        draft = draft.add_extension(x509.SubjectAlternativeName(names), False)
    if issuer_url:
        location = x509.UniformResourceIdentifier(issuer_url)
        access = x509.AccessDescription(AuthorityInformationAccessOID.CA_ISSUERS, location)
        draft = draft.add_extension(x509.AuthorityInformationAccess([access]), False)
    return Issued(draft.sign(issuer.key if issuer else key, hashes.SHA256()), key)


ROOT = issue("root")


@pytest.fixture
def repository(serve, tmp_path, monkeypatch):
    """Where the issuers' certificates are published."""
    (tmp_path / "root.pem").write_bytes(ROOT.encoded(Encoding.PEM))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.pem"))
    return serve({}, host="127.0.0.2")


@pytest.fixture
def site_issued_by(serve, repository, tmp_path):
    def start(issuer, address="127.0.0.1"):
        leaf = issue("site", issuer, repository.url + "issuer.crt", address)
        key = leaf.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (tmp_path / "site.pem").write_bytes(key + leaf.encoded(Encoding.PEM))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / "site.pem")
        return serve({"*": "page"}, tls=context)

    return start


def test_missing_issuers_are_fetched_once(repository, site_issued_by):
    upper = issue("upper", ROOT)
    lower = issue("lower", upper, repository.url + "upper.p7c")
    repository.routes["/issuer.crt"] = lower.encoded()
    repository.routes["/upper.p7c"] = pkcs7.serialize_certificates([upper.certificate], Encoding.DER)
    site = site_issued_by(lower)
    exchanges = fetch_together([f"{site.url}{n}" for n in range(5)], headers=(("Cookie", "a=1"),))
    assert [it.body for it in exchanges] == [b"page"] * 5
    assert repository.paths == ["/issuer.crt", "/upper.p7c"]
    assert repository.hits[0].headers["Cookie"] is None


@pytest.mark.parametrize("fault", ["self-signed issuer", "unknown root", "another name", "no certificate"])
def test_what_is_fetched_is_not_trusted_for_itself(repository, site_issued_by, fault):
    stranger = issue("stranger")
    above = {"self-signed issuer": None, "unknown root": stranger}.get(fault, ROOT)
    issuer = issue("issuer", above, repository.url + "stranger.crt")
    repository.routes["/issuer.crt"] = b"<html>" if fault == "no certificate" else issuer.encoded()
    repository.routes["/stranger.crt"] = stranger.encoded()
    site = site_issued_by(issuer, "127.0.0.9" if fault == "another name" else "127.0.0.1")
    with pytest.raises(FetchError, match="certificate is not valid"):
        fetch(site.url)
    assert site.hits == []


def test_the_issuers_url_must_pass_the_address_guard(repository, site_issued_by, monkeypatch):
    for module in (guard, transfer):
        monkeypatch.setattr(module, "is_public", lambda address: address == "127.0.0.1")
    issuer = issue("issuer", ROOT)
    repository.routes["/issuer.crt"] = issuer.encoded()
    with pytest.raises(FetchError, match="certificate is not valid"):
        fetch(site_issued_by(issuer).url, {"allow_private": False})
    assert repository.hits == []
