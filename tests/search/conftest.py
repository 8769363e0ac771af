import pytest

from stilltrue_core.config import Config
from stilltrue_core.search.embedding import make_embedder
from stilltrue_core.search.local_model import download


@pytest.fixture(scope="session")
def embedder():
    download(Config().embedder_model)
    return make_embedder(Config())
