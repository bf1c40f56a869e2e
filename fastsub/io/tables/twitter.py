"""Tweets as Twitter's APIs and its archive give them. `text` is often only their start."""

from collections.abc import Sequence
from typing import Any

from fastsub.io.tables.records import Cells, Column, find_field, objects_in

_TEXT_FIELDS = (
    "extended_tweet.full_text",
    "note_tweet.text",
    "note_post.text",
    "full_text",
    "text",
)
# A retweet's own text is cut, so it counts as the tweet that it repeats.
WHOLE_TEXT = ",".join([*(f"retweeted_status.{name}" for name in _TEXT_FIELDS), *_TEXT_FIELDS])

_ONLY_IN_TWEETS = ("id_str", "retweeted_status", "extended_tweet", "note_tweet", "note_post")
# X now says "post" where it said "tweet".
_REFERENCES = "referenced_tweets,referenced_posts"
_ONLY_IN_VERSION_2 = (
    *_REFERENCES.split(","),
    *("edit_history_tweet_ids", "edit_history_post_ids", "author_id"),
)
NOTE_TEXT = "noteTweet.core.text"  # in the archive's note-tweet.js


def text_column(sample: Sequence[Cells]) -> Column | None:
    """Where the whole text is, if these are tweets. Dotted names will do for version 1.1."""
    if any(isinstance(find_field(cells, NOTE_TEXT), str) for cells in sample[:1]):
        return NOTE_TEXT
    tweets = [(cells, _tweet(cells)) for cells in sample]
    signs = frozenset([*_ONLY_IN_TWEETS, *_ONLY_IN_VERSION_2, "full_text"])
    tweets = [
        (cells, tweet)
        for cells, tweet in tweets
        if tweet is not cells or not signs.isdisjoint(tweet)
    ]
    tweets = [(cells, tweet) for cells, tweet in tweets if find_field(tweet, WHOLE_TEXT)]
    if any(tweet is not cells or _has(tweet, _ONLY_IN_VERSION_2) for cells, tweet in tweets):
        return whole_text
    is_extended = ("full_text" in tweet and "text" not in tweet for _, tweet in tweets)
    if any(is_extended) or any(_has(tweet, _ONLY_IN_TWEETS) for _, tweet in tweets):
        return WHOLE_TEXT
    return None


def whole_text(cells: Cells) -> Any:
    (tweet,) = with_originals([_tweet(cells)], cells)
    for reference in objects_in(find_field(tweet, _REFERENCES)):
        if reference.get("type") in ("retweeted", "reposted") and (
            text := find_field(reference, WHOLE_TEXT)
        ):
            return text
    return find_field(tweet, WHOLE_TEXT)


def with_originals(tweets: list[Cells], page: Cells) -> list[Cells]:
    """Version 2 lists the tweets that others refer to apart. This puts them in their references."""
    originals = {
        str(tweet.get("id")): tweet
        for tweet in objects_in(find_field(page, "includes.tweets,includes.posts"))
    }
    if not originals:
        return tweets

    def filled(tweet: Cells) -> Cells:
        bare = objects_in(find_field(tweet, _REFERENCES))
        references = [originals.get(str(reference.get("id")), {}) | reference for reference in bare]
        key = "referenced_tweets" if "referenced_tweets" in tweet else "referenced_posts"
        return tweet | {key: references} if references else tweet

    return list(map(filled, tweets))


def is_empty_page(page: Cells) -> bool:
    return "data" not in page and find_field(page, "meta.result_count") == 0


def _tweet(cells: Cells) -> Cells:
    """The archive has each under "tweet", and a stream under "data"."""
    inner = cells.get("tweet") or cells.get("data")
    is_wrapper = isinstance(inner, dict) and _has(inner, ("id", "id_str", "full_text"))
    return inner if is_wrapper and "text" not in cells else cells  # type: ignore[return-value]


def _has(cells: Cells, names: Sequence[str]) -> bool:
    return any(name in cells for name in names)
