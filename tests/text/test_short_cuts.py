"""The tokenizer's short cuts give the tokens, spans and surface features of its patterns."""

import ctypes
import random
import subprocess
import unicodedata
from itertools import accumulate, product
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CSRC = HERE.parents[1] / "csrc"
PARTS = "apostrophes", "links", "normalize", "reader", "symbols", "unicode", "words"
TWEET, LOWERCASE, SPLIT_CONTRACTIONS, VERSION_SHIFT, TEXT_SLACK = 1, 2, 4, 5, 64

ASCII_MARKS = [*".,!?:;'\"()[]{}<>-_+=*/\\|@#$%^&`~ \t\x7f"]
ASCII_WORDS = [
    *"aBDswu138",
    *("AAa", "word", "abcdefghijklmno", "Mr", "rt", "n't", "http", "://", "www.", ".com"),
    *("@x.com", "<url>", "\\o/", "...............", "&amp;", "&#x301;"),
]
OTHERS = [
    *"éÉİΣЖɛǅ١中がｶﾞＡ１，＠。…’ʻ«€¬Ⓐ😀🇺\xa0\u200d\ufe0f\u20e3\u0301\u0316\udc80\udce4",
    "жжж",
]
PIECES = ASCII_MARKS + ASCII_WORDS + OTHERS


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    library = tmp_path_factory.mktemp("twin") / "twin.so"
    sources = [HERE / "plain_tokenizer.c", *(CSRC / f"text/{part}.c" for part in PARTS)]
    flags = "-std=c11", "-shared", "-fPIC", f"-I{CSRC}"
    subprocess.run(["cc", *flags, *sources, "-o", library], check=True)
    first_difference = ctypes.CDLL(str(library)).first_difference
    first_difference.restype = ctypes.c_long

    def check(texts, *settings):
        encoded = [text.encode(errors="surrogateescape") for text in texts]
        offsets = (ctypes.c_long * (len(texts) + 1))(0, *accumulate(map(len, encoded)))
        joined = b"".join(encoded) + bytes(TEXT_SLACK)
        for version, options in settings:
            rules = TWEET | options | version << VERSION_SHIFT
            at = first_difference(joined, offsets, ctypes.c_long(len(texts)), rules)
            assert at < 0, (texts[at], version, options)

    return check


def test_each_mark_between_two_pieces(check):
    firsts, lasts = [*ASCII_WORDS, *".('>", " -", "é"], ["", *"asB1é)_.:", "-)", "@x.com"]
    check([*map("".join, product(firsts, ASCII_MARKS + OTHERS, lasts))], (3, LOWERCASE))
    check([*map("".join, product(PIECES, PIECES, ["", "a", "-)"]))], (2, 0))


def test_random_pieces_under_every_version(check):
    rng = random.Random(0)
    pools = [rng.sample(PIECES, 4) for _ in range(1000)]
    texts = ["".join(rng.choices(pool, k=length)) for pool in pools for length in (3, 4, 6, 12)]
    check(texts, *product((1, 2, 3), (0, LOWERCASE | SPLIT_CONTRACTIONS)))


def test_every_character_that_has_a_use(check):
    codes = [*range(0x3500), *range(0xA600, 0xAC40), *range(0xF900, 0x12000)]
    characters = map(chr, [*codes, *range(0x1D100, 0x1FB00)])
    check([f"{c} x{c}s" for c in characters], (3, LOWERCASE), (2, 0))


def test_letters_with_marks_in_any_order(check):
    rng = random.Random(0)
    marks = "\u0301\u0307\u030c\u0316\u0323\u0327\u0334\u0345\u093c\u09be\u0dca\u1161\u3099"
    texts = []
    for whole in map(chr, [*range(0xC0, 0x3100), *range(0xAC00, 0xAC40)]):
        if (parts := unicodedata.normalize("NFD", whole)) != whole:
            for start in (whole, parts, parts[0], parts[0].upper() + parts[1:]):
                texts += ["ж" + start + "".join(rng.choices(marks, k=k)) for k in range(3)]
    check(texts, (3, LOWERCASE), (3, 0))
