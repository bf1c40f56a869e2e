import gc
import unicodedata
from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import fastsub as fs
from fastsub.text.tokenizer import as_tokenizer, describe_tokenizer, with_rules_of

tweet = fs.TweetTokenizer()

PIECES = [
    *"aZé7 .,!?:;()<3@#&'’-_*/$\n\0\u200d\u0301\ufe0f😀🇫\ud800",
    "http://",
    "&amp;",
    ".com",
    "n't",
    "´",
    "中",
    "Ａ",
    "ﬃ",
    "İ",
    "www.",
    "pic.twitter.com",
]
tweet_like = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
any_text = tweet_like | st.text(max_size=30)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Best day EVERRRRRR :)", "best day everrr :)"),
        ("RT @Some_1: see http://t.co/aB3, ok?", "rt <user> : see <url> , ok ?"),
        ("(www.example.com/a_(b)) bit.ly/x", "( <url> ) <url>"),
        ("#Win!!!!! really?!?", "#win !!! really ?!?"),
        ("$3.39 at 9:30, 1000000 or 50%", "$3.39 at 9:30 , 1000000 or 50%"),
        ("Mr. Lee left the U.S. at 5 p.m.", "mr. lee left the u.s. at 5 p.m."),
        ("so good:-D -_- ^.^ (: </3", "so good :-d -_- ^.^ (: </3"),
        ("went home.it rained...again", "went home . it rained ... again"),
        ("t-shirt w/ f**k", "t-shirt w/ f**k"),
        ("👨‍👩‍👧👍🏽1️⃣🇫🇷🇩🇪", "👨‍👩‍👧 👍🏽 1\u20e3 🇫🇷 🇩🇪"),
        ("नमस्ते दोस्त น้ำ", "नमस्ते दोस्त น้ำ"),
        ("desk@example.org or @helpdesk", "desk@example.org or <user>"),
        ("salt&amp;pepper &lt;3", "salt&pepper <3"),
        ("&amp;lt;", "& lt ;"),
        ("don’t don't", "don't don't"),
        ("\u00c9 E\u0301", "é é"),
        ("one\0two \ud800three\u00a0four", "one two three four"),
        ("<user> <url>", "<user> <url>"),
        ("看https://t.co/Ab12这个很好", "看 <url> 这 个 很 好"),
        ("见www.example.com和bit.ly/x，好", "见 <url> 和 <url> , 好"),
        ("http://t.co/Ab12ดีมาก http://t.co/x좋아 a.com/bэто", "<url> ดีมาก <url> 좋아 <url> это"),
        ("https://ru.wikipedia.org/wiki/Москва https://пример.рф/Việt", "<url> <url>"),
        ("新iPhone15の写真:D好", "新 iphone15 の 写 真 :d 好"),
        ("ＧＯＯＤ １２ ｶﾀｶﾅ ｶﾞ", "good 12 カ タ カ ナ ガ"),
        ("𝐆𝐨𝐨𝐝 ﬁne oﬃce ﻻ ﻣﺮﺣﺒﺎ ℹ", "good fine office لا مرحبا ℹ"),
        ("İstanbul İYİ I\u0307 i\u0307", "istanbul iyi i i"),
        ("", ""),
    ],
)
def test_tokens(text, expected):
    assert tweet(text) == expected.split()


@given(st.text("ab Z12,!?#@:)(<3$%-", max_size=12))
def test_full_width_text_gives_the_tokens_of_ascii(text):
    wide = "".join(c if c == " " else chr(ord(c) + 0xFEE0) for c in text)
    assert tweet(wide) == tweet(text)


def test_options():
    assert fs.TweetTokenizer(lowercase=False)("Sooooo :D @Me") == ["Sooo", ":D", "<user>"]
    split = fs.TweetTokenizer(split_contractions=True)
    assert split("I can’t, he's John's") == ["i", "ca", "n't", ",", "he", "'s", "john", "'s"]


@pytest.mark.parametrize("mark", [*"´`ʼ′＇‛‘ʻʹ｀‵᾿\x92", "&#180;", "&#96;"])
@pytest.mark.parametrize("split", [False, True])
def test_marks_typed_for_an_apostrophe(mark, split):
    tokenizer = fs.TweetTokenizer(split_contractions=split)
    text = "DON'T, I'll O'Neil's café's п'ять 90's U.S.'s @ann's #can't rock'n'roll"
    assert tokenizer(text.replace("'", mark)) == tokenizer(text)
    tokens = ["don't", "n't", "'s", "'ll"]
    assert tokenizer([token.replace("'", mark) for token in tokens]) == tokens


@pytest.mark.parametrize("mark", "´ʼ＇‛")
def test_marks_that_are_apostrophes_anywhere(mark):
    text = "'tis goin' the dogs' '83 it 's :'("
    assert tweet(text.replace("'", mark)) == tweet(text)


@pytest.mark.parametrize(
    "text",
    ["`code` and `s` or (`d`)", "`` Gangs ''", "```py", "5′10″ 6′ 5′UTR f′(x)", "ใช้`ls`ดู", "`"],
)
def test_a_backtick_or_a_prime_used_as_itself_stays(text):
    first = fs.TweetTokenizer(rules_version=1)
    assert (tweet(text), tweet(text.split())) == (first(text), first(text.split()))


@pytest.mark.parametrize(
    "link",
    [
        *("pic.twitter.com/Ab12", "PIC.twitter.com", "pic.x.com/Ab12", "t.co/Ab12Cd34Ef"),
        *("bit.ly/x", "youtu.be/x", "goo.gl/x", "www.example.com/a", "https://t.co/x"),
    ],
)
def test_a_link_is_parted_from_the_word_before_it(link):
    words = "good café 中文 2017 #win @ann don't t-shirt wow good. awww. Mr. so- ❤ :) so.good"
    for word in [*words.split(), "long" * 50]:
        assert tweet(f"{word}{link} ok") == [*tweet(word), "<url>", "ok"]
        assert tweet.spans(word + link)[-1] == (len(word), len(word + link))


@pytest.mark.parametrize(
    "text",
    [
        *("cnet.co/2Ab12Cd", "pinterest.co/categories", "awww.com", "awww.so.cute", "epic.win"),
        *("www.bit.ly/x", "a.org/xpic.twitter.com", "me@awww.example.com", "topic.twitter.company"),
    ],
)
def test_what_only_looks_like_a_glued_link_stays(text):
    assert tweet(text) == fs.TweetTokenizer(rules_version=1)(text)


@pytest.mark.parametrize("style", ["\ufe0f", "\ufe0e", "\ufe0f\ufe0f", "&#xFE0F;"])
@pytest.mark.parametrize(
    "shape", ["❤_", "1_\u20e3", "#_\u20e3", "❤_\u200d🔥", "🏳_\u200d⚧_", "☝_🏽", "→_→_", "🇫_🇷"]
)
def test_a_variation_selector_changes_no_token(shape, style):
    plain, styled = shape.replace("_", ""), shape.replace("_", style)
    assert tweet(f"a{styled}b {styled}") == ["a", plain, "b", plain]
    assert tweet([styled]) == [plain]


@pytest.mark.parametrize("version", [0, 4, "1", True])
def test_an_unknown_version_of_the_rules(version):
    with pytest.raises(ValueError, match="rules_version must be an integer from 1 to 3"):
        fs.TweetTokenizer(rules_version=version)


def test_tokenizers_agree_whatever_their_versions():
    old, whitespace = fs.TweetTokenizer(rules_version=1), as_tokenizer("whitespace")
    assert with_rules_of(tweet, old) == old != tweet
    assert with_rules_of(fs.TweetTokenizer(lowercase=False), old) != old
    assert with_rules_of(whitespace, old) == whitespace
    assert describe_tokenizer(whitespace)["rules_version"] == 1


def test_whitespace_changes_nothing():
    assert as_tokenizer("whitespace")(" Sooooo,\t@Me a\u00a0b\n") == ["Sooooo,", "@Me", "a\u00a0b"]


def test_a_token_list_is_normalised_and_never_split():
    assert tweet(["New York!", "@me", "YESSSS", ""]) == ["new york!", "<user>", "yesss", ""]
    assert tweet.normalize("http://a.b/c") == "<url>"


@pytest.mark.parametrize(
    "unit",
    [
        "?",
        "x7.",
        "a.",
        "*",
        "_",
        "\u200d",
        "a\u0301",
        "&#",
        "a-",
        "(",
        "@",
        "a`",
        "\ufe0f",
        "awww.",
        "é-1/",
        "a-pic.twitter.com ",
    ],
)
def test_long_runs_are_kept_whole(unit):
    """A million of each, which a quadratic rule would never finish."""
    text = "http://a.b/c " + unit * 1_000_000 + " end"
    tokens = tweet(text)
    assert (tokens[0], tokens[-1]) == ("<url>", "end")


def test_punctuation_after_a_link():
    assert tweet("http://t.co/x" + "?" * 80) == ["<url>", "???"]


@given(any_text, st.booleans(), st.booleans())
def test_spans_are_ordered_and_match_the_tokens(text, lowercase, split):
    tokenizer = fs.TweetTokenizer(lowercase, split_contractions=split)
    tokens, spans = tokenizer(text), tokenizer.spans(text)
    assert len(tokens) == len(spans)
    assert all(token and token.split() == [token] for token in tokens)
    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))


@given(any_text)
@example("@a@b " * 40 + "\U0001d160\ufb2c")
def test_tokens_fit_in_three_times_the_bytes_of_their_text(text):
    """The C code sizes its buffers by this."""
    assert len("".join(tweet(text)).encode()) <= 3 * len(text.encode(errors="surrogatepass"))


@given(any_text)
def test_no_letter_or_digit_is_left_out(text):
    covered = {at for start, end in tweet.spans(text) for at in range(start, end)}
    assert "&" in text or all(at in covered for at, c in enumerate(text) if c.isalnum())


@given(tweet_like)
def test_normalising_a_span_gives_its_token(text):
    assert tweet([text[start:end] for start, end in tweet.spans(text)]) == tweet(text)


@given(st.text("aeoAÅåệÇṩ\u0301\u0323\u0307\u0327한\u1100\u1161\u11a8", max_size=3))
def test_tokens_are_in_nfc(word):
    cased = fs.TweetTokenizer(lowercase=False)
    assert cased.normalize("x" + word) == unicodedata.normalize("NFC", "x" + word)


def test_many_texts_keep_their_order():
    texts = (f"Word{i}" for i in range(40_000))
    assert tweet.tokenize_many(texts) == [[f"word{i}"] for i in range(40_000)]


@pytest.mark.parametrize(
    ("texts", "message"),
    [("text", "list"), ([None], "text 0 is None"), (["a", [1]], "text 1 has the token 1")],
)
def test_bad_texts(texts, message):
    with pytest.raises(TypeError, match=message):
        tweet.tokenize_many(texts)


def test_tokens_that_share_strings_stay_distinct(rng):
    """Many alike in their first 8, 15 or 16 bytes, or but for trailing NULs."""
    stems = ["", "abcdefg", "abcdefghijklmn", "é" * 8]
    tokens = [s + a + b for s in stems for a in ("", "\0", "x", "y") for b in ("", "\0", "x", "é")]
    texts = [[tokens[i] for i in rng.integers(len(tokens), size=9)] for _ in range(3000)]
    tokenizer = fs.WordVectors(["a"], [[1]], "whitespace").tokenizer
    assert tokenizer.tokenize_many(texts) == texts
    assert list(map(tokenizer, texts)) == texts
    assert gc.isenabled()
