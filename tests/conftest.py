import numpy as np
import pytest
from hypothesis import settings
from toy import sentences, sentiment

import fastsub as fs

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=fs.kernels.instruction_sets())
def isa(request, monkeypatch):
    """Runs a test once on each build of the kernels that this CPU allows."""
    monkeypatch.setenv("FASTSUB_ISA", request.param)
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def corpus():
    return fs.Corpus.from_texts(sentences(4000))


@pytest.fixture(scope="session")
def vectors(corpus):
    model = fs.StructuredSkipGram(20, window=2, sample=0, random_state=0, n_threads=1)
    return model.fit(corpus).vectors_


@pytest.fixture(scope="session")
def classifier(vectors):
    return fs.NLSEClassifier(vectors, random_state=0).fit(*sentiment(600))


@pytest.fixture
def write(tmp_path):
    def write(content, name="file.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
