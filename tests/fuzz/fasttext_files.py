"""A fuzz target for fastText's models. Its first inputs are whole files."""

from fasttext_twin import N_GRAMS, SKIPGRAM, TEXTS, Twin

import fastsub as fs

_SMALL = {**N_GRAMS, "bucket": 7, "dim": 2}
_QUANTISED = {**_SMALL, "dim": 1, "dsub": 1}
SEEDS = [
    *(bytes(Twin(loss, n, **_SMALL)) for loss in ("softmax", "hs", "ns", "ova") for n in (2, 5)),
    bytes(Twin(**_SMALL, prefix=b"#", words=[b"\xc3", b"good"])),
    bytes(Twin(**_QUANTISED)),
    bytes(Twin(**_QUANTISED, n_kept=3)),
    bytes(Twin(**_QUANTISED, qnorm=True, qout=True)),
    bytes(Twin(**SKIPGRAM, bucket=7, dim=2)),
    bytes(Twin(**SKIPGRAM | {"model": 1, "n_labels": 1}, bucket=7, dim=1, words=[b"\xc3", b"a"])),
]


def _answers(model):
    texts = TEXTS[:-1]
    if isinstance(model, fs.WordVectors):
        return model.embed(texts).tobytes()
    model.predict(texts), model.explain(texts[3]), model.top_words(2)
    return model.predict_proba(texts).tobytes()


def fasttext(path):
    model = fs.load(path)
    answers = _answers(model)
    model.save(path.with_name("out"))
    try:
        again = fs.load(path.with_name("out"))
    except ValueError as error:
        raise AssertionError("what was read must open once it is saved") from error
    assert _answers(again) == answers
