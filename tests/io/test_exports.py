"""What Twitter, Prodigy, doccano and Label Studio export."""

import json

import pytest
from writers import csv_text

import fastsub as fs
from fastsub.io import read_labelled

TEXTS = ["a short one", "a long one with its end", "the one that was retweeted whole"]
CUT, RETWEET = "a long…", "RT @ann: the one…"
LABELS = ["pos", "neg", "pos"]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


STREAMED = [
    {"id_str": "1", "text": TEXTS[0], "user": {"description": "many words about this user"}},
    {"id_str": "2", "text": CUT, "extended_tweet": {"full_text": TEXTS[1]}},
    {"text": RETWEET, "retweeted_status": {"text": CUT, "extended_tweet": {"full_text": TEXTS[2]}}},
]
SEARCHED = [
    {"full_text": TEXTS[0], "quoted_status": {"full_text": "another"}},
    {"full_text": TEXTS[1]},
    {"full_text": RETWEET, "retweeted_status": {"full_text": TEXTS[2]}},
]
VERSION_2 = [
    {"id": "1", "text": TEXTS[0], "referenced_tweets": [{"type": "quoted", "id": "9"}]},
    {"id": "2", "text": CUT, "note_tweet": {"text": TEXTS[1]}},
    {"id": "3", "text": RETWEET, "referenced_tweets": [{"type": "retweeted", "id": "9"}]},
]
INCLUDES = {"includes": {"tweets": [{"id": "9", "text": TEXTS[2]}]}}
ARCHIVED = [{"tweet": {"id_str": "1", "full_text": text}} for text in TEXTS]


def notes(texts):
    records = [{"noteTweet": {"noteTweetId": "7", "core": {"text": text}}} for text in texts]
    return f"window.YTD.note_tweet.part0 = {json.dumps(records)}"


TWEETS = {
    "stream.jsonl": json_lines(STREAMED),
    "search.json": json_lines(SEARCHED),
    "timeline.json": json.dumps(SEARCHED),
    "statuses.json": json.dumps({"statuses": SEARCHED, "search_metadata": {}}),
    "page.json": json.dumps({"data": VERSION_2, "meta": {"result_count": 3}} | INCLUDES, indent=2),
    "pages.jsonl": json_lines(
        [{"data": VERSION_2[:2]}, {"meta": {"result_count": 0}}, {"data": VERSION_2[2:]} | INCLUDES]
    ),
    "stream 2.jsonl": json_lines({"data": tweet} | INCLUDES for tweet in VERSION_2),
    "posts.json": json.dumps({"data": VERSION_2} | INCLUDES)
    .replace("tweet", "post")
    .replace("reposted whole", "retweeted whole"),
    "note-tweet.js": notes(TEXTS),
    "tweets.js": "window.YTD.tweets.part0 = " + json.dumps(ARCHIVED, indent=2),
    "renamed.txt": f"window.YTD.tweet.part1 = {json.dumps(ARCHIVED)};\n",
}


@pytest.mark.parametrize("name", TWEETS)
def test_each_tweet_is_read_whole(write, run, name):
    path = write(TWEETS[name], name)
    assert run(f"tokenize '{path}'").splitlines() == TEXTS
    corpus, expected = fs.Corpus.from_files(path), fs.Corpus.from_texts(TEXTS)
    assert (corpus.words, corpus._ids.tolist()) == (expected.words, expected._ids.tolist())


def test_an_archive_has_the_ends_of_long_posts_in_its_notes(write, run):
    start = "salt & pepper, and then a good deal"
    write(notes([f"{start} less", f"{start} more to say"]), "note-tweet.js")
    texts = [f"@ann {start.replace('&', '&amp;')} more… https://t.co/a1", "it trails off…"]
    records = [{"tweet": {"id_str": "1", "full_text": text}} for text in texts]
    path = write(f"window.YTD.tweets.part0 = {json.dumps(records)}", "tweets.js")
    expected = fs.Corpus.from_texts([f"@ann {start} more to say", texts[1]])
    assert fs.Corpus.from_files(path).words == expected.words


def test_labelled_tweets_are_read_whole(write):
    records = (tweet | {"label": label} for tweet, label in zip(STREAMED, LABELS, strict=True))
    assert read_labelled(write(json_lines(records))) == (TEXTS, LABELS)


def test_a_field_that_cuts_tweets_is_obeyed_with_a_warning(write):
    with pytest.warns(UserWarning, match="cut short .* leave `text_field` out"):
        corpus = fs.Corpus.from_files(
            write(TWEETS["stream.jsonl"]), text_field=["extended_tweet.full_text", "text"]
        )
    assert "rt" in corpus.words


@pytest.mark.parametrize("options", [{}, {"text_column": "text"}])
@pytest.mark.parametrize(
    "labelled", [lambda y: {"label": y}, lambda y: {"accept": [y], "label": "x"}]
)
def test_only_what_prodigy_accepted_counts(write, labelled, options):
    answers = [*zip(TEXTS, LABELS, ["accept"] * 3, strict=True), ("a b", "pos", "Rejected")]
    answers.insert(1, ("c d", "neg", "ignore"))
    records = ({"text": t, "_task_hash": 1, "answer": a, **labelled(y)} for t, y, a in answers)
    path = write(json_lines(records), "a.jsonl")
    with pytest.warns(UserWarning, match="skipped 2 rejected or ignored rows, from line 2"):
        assert read_labelled(path, **options) == (TEXTS, LABELS)
    assert read_labelled(path, label_column="answer")[1] == [answer for *_, answer in answers]


@pytest.mark.parametrize("text", ["text", "data"])
def test_doccano_rows_with_no_label_are_skipped_or_kept_as_asked(write, text):
    records = [
        {"id": 1, text: t, "label": [y], "Comments": []} for t, y in zip(TEXTS, LABELS, strict=True)
    ]
    path = write(json_lines([*records, {"id": 2, text: "to do", "label": []}]), "all.jsonl")
    with pytest.raises(ValueError, match=r"line 4: .*`multi_label=True`.*`skip_bad_rows=True`"):
        read_labelled(path)
    with pytest.warns(UserWarning, match="skipped 1 bad row, from line 4"):
        assert read_labelled(path, skip_bad_rows=True) == (TEXTS, LABELS)
    for options in {"label_separator": ","}, {"multi_label": True}:
        assert read_labelled(path, **options)[1] == [["pos"], ["neg"], ["pos"], []]


def test_doccano_joins_labels_with_a_hash(write):
    path = write("id,text,label,Comments\n1,a b,x#y,\n2,c d,x,\n", "all.csv")
    with pytest.raises(ValueError, match="label_separator='#'"):
        read_labelled(path)


def task(text, *answers, **flags):
    results = [[{"from_name": "mood", "value": {"choices": a.split()}}] for a in answers]
    annotations = [{"id": 5, "result": result} for result in results]
    annotations[-1:] = [last | flags for last in annotations[-1:]]
    return {"id": 1, "data": {"text": text, "category": "news"}, "annotations": annotations}


def test_label_studio_tasks(write):
    tasks = [
        task("not done yet"),
        task(TEXTS[0], "neg", "pos", "pos"),
        task(TEXTS[1], "pos", "pos", "neg", ground_truth=True),
        task(TEXTS[2], "pos", "neg", was_cancelled=True),
        task("in a tie", "pos", "neg"),
    ]
    with pytest.warns(UserWarning, match="skipped 2 unlabelled rows, from record 1"):
        assert read_labelled(write(json.dumps(tasks), "project.json")) == (TEXTS, LABELS)
    several = json.dumps([task("a b", "y x"), task("c d", "x")])
    assert read_labelled(write(several, "project.json"))[1] == [["x", "y"], ["x"]]


def test_label_studio_flat_exports(write):
    header = ["id", "text", "mood", "annotator", "annotation_id"]
    moods = ["x", {"choices": ["x", "y"]}, "y"] * 2
    rows = [[n, TEXTS[n % 3], mood, n % 2, n] for n, mood in enumerate(moods)]
    as_json = json.dumps([dict(zip(header, row, strict=True)) for row in rows])
    cells = [[json.dumps(c) if isinstance(c, dict) else c for c in row] for row in rows]
    for path in (write(as_json, "a.json"), write(csv_text([header, *cells]), "a.csv")):
        assert read_labelled(path) == (TEXTS * 2, [["x"], ["x", "y"], ["y"]] * 2)


@pytest.mark.parametrize("moods", [LABELS, ["pos"] * 3])
def test_an_imported_label_does_not_outrank_the_annotators(write, moods):
    rows = [
        {"id": 1, "annotation_id": 2, "text": text, "label": label, "mood": mood, "lead_time": 1.5}
        for text, label, mood in zip(TEXTS, "xyx", moods, strict=True)
    ]
    with pytest.raises(ValueError, match="could be in 'label' or 'mood'; pass `label_column`"):
        read_labelled(path := write(json.dumps(rows), "a.json"))
    assert read_labelled(path, label_column="mood") == (TEXTS, moods)


def test_a_flat_export_may_have_tasks_with_no_answer(write):
    done = [{"id": 1, "annotation_id": 2, "text": text, "mood": "pos"} for text in TEXTS]
    with pytest.warns(UserWarning, match="skipped 1 unlabelled row"):
        assert read_labelled(write(json.dumps([{"id": 0, "text": "not yet"}, *done])))[0] == TEXTS


def test_a_description_beside_the_records_is_not_the_text(write):
    records = [{"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]
    path = write(json.dumps({"about": "our tweets of May", "data": records}), "a.json")
    assert read_labelled(path) == (TEXTS, LABELS)
    with pytest.raises(ValueError, match="expected records that each have a text and a label"):
        read_labelled(write(json.dumps({"train": records}), "a.json"))


def test_a_refusal_lists_the_fields_inside_a_record(write):
    with pytest.raises(ValueError, match=r"'tweet\.full_text'"):
        fs.Corpus.from_files(write(json.dumps(ARCHIVED), "a.json"), text_field="full_text")
