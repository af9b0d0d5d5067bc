"""Completes the certificate chain of a server that leaves some out, as browsers do (RFC 5280, 4.2.2.1)."""

import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID
from OpenSSL import crypto

from crawlproject.fetch.errors import FetchError

_MAX_DOWNLOADS = 4


async def verified_chain(sent: list[str], download: Callable[[str], Awaitable[bytes]]) -> bytes | None:
    """The issuers of the first certificate in `sent`, as PEM, if they lead to a trusted root.

    What is downloaded is never trusted for itself: only a chain that has been verified is returned.
    """
    try:
        known = [x509.load_pem_x509_certificate(pem.encode()) for pem in sent]
    except ValueError:
        return None
    roots, tried = _trusted_roots(), set[str]()
    while known:
        leaf, *others = map(crypto.X509.from_cryptography, known)
        with suppress(crypto.X509StoreContextError):
            chain = crypto.X509StoreContext(roots, leaf, others).get_verified_chain()
            return b"".join(it.to_cryptography().public_bytes(Encoding.PEM) for it in chain[1:] or chain)
        url = next((url for it in known for url in _issuer_urls(it) if url not in tried), None)
        if url is None or len(tried) == _MAX_DOWNLOADS:
            break
        tried.add(url)
        with suppress(FetchError):
            known += _certificates_in(await download(url))
    return None


def _trusted_roots() -> crypto.X509Store:
    roots = crypto.X509Store()
    for der in ssl.create_default_context().get_ca_certs(binary_form=True):
        with suppress(crypto.Error):
            roots.add_cert(crypto.load_certificate(crypto.FILETYPE_ASN1, der))
    if folder := ssl.get_default_verify_paths().capath:
        roots.load_locations(None, folder)
    return roots


def _issuer_urls(certificate: x509.Certificate) -> list[str]:
    try:
        access = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
    except x509.ExtensionNotFound, x509.DuplicateExtension, x509.UnsupportedGeneralNameType, ValueError:
        return []
    return [
        it.access_location.value
        for it in access
        if it.access_method == AuthorityInformationAccessOID.CA_ISSUERS
        and isinstance(it.access_location, x509.UniformResourceIdentifier)
    ]


def _certificates_in(data: bytes) -> list[x509.Certificate]:
    with suppress(ValueError, x509.InvalidVersion):
        return [x509.load_der_x509_certificate(data)]
    for load in (x509.load_pem_x509_certificates, pkcs7.load_der_pkcs7_certificates):
        with suppress(ValueError, x509.InvalidVersion):
            return load(data)
    return []
