from types import SimpleNamespace

import grpc
import pytest

from proofmill_server.security.credentials import mint


def write_credentials(folder, hosts=("127.0.0.1",)):
    """A new set in `folder`: its settings for a server, and what a client needs."""
    folder.mkdir(exist_ok=True)
    for name, content in (files := mint(hosts)).items():
        (folder / name).write_bytes(content)
    return SimpleNamespace(
        files=files,
        ca=folder / "ca.crt",
        token=files["tokens"].decode().strip(),
        mutual=grpc.ssl_channel_credentials(files["ca.crt"], files["tls.key"], files["tls.crt"]),
        tls={"tls_certificate": f"file:{folder}/tls.crt", "tls_key": f"file:{folder}/tls.key"},
        at=lambda name: f"file:{folder}/{name}",
    )


@pytest.fixture
def credentials(tmp_path):
    return write_credentials(tmp_path / "credentials")
