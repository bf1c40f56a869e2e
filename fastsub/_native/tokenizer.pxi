from libc.stdint cimport SIZE_MAX
from libc.string cimport memchr


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    int PyUnicode_KIND(object text)
    void *PyUnicode_DATA(object text)
    Py_ssize_t PyUnicode_GET_LENGTH(object text)


cdef extern from "text/tokenizer.h" nogil:
    enum:
        FS_RULES_VERSION, FS_TWEET, FS_LOWERCASE, FS_SPLIT_CONTRACTIONS
        FS_VERSION_SHIFT, FS_TOKEN_MARK, FS_TEXT_SLACK

    size_t fs_encode_codes(const void *codes, size_t n_codes, int code_bytes, uint8_t *out)
    size_t fs_token_capacity(size_t text_length)
    ptrdiff_t fs_next_token(fs_tokenizer *tokenizer, uint8_t *out)


cdef extern from "text/fingerprint.h" nogil:
    ctypedef struct fs_fingerprint:
        pass

    fs_fingerprint fs_take_fingerprint(fs_tokenizer text, uint8_t *token)


RULES_VERSION, VERSION_SHIFT = FS_RULES_VERSION, FS_VERSION_SHIFT
TWEET, LOWERCASE, SPLIT_CONTRACTIONS = FS_TWEET, FS_LOWERCASE, FS_SPLIT_CONTRACTIONS
TEXT_SLACK = FS_TEXT_SLACK


cdef enum:
    LONGEST_PHRASE = 4  # words in a token


ctypedef struct Entry:
    size_t start
    size_t length
    int rules


@cython.final
cdef class Texts(RawTexts):
    """Strings and token lists, packed as UTF-8 so that C can read them without the GIL.

    It stops taking texts once it has `max_bytes`. If `checks_lists`, it is an error if most of the
    token lists are texts that were never split.
    """

    cdef Buffer utf8, entries
    cdef size_t longest

    def __init__(
        self, texts, int rules, Py_ssize_t first_number=0, size_t max_bytes=SIZE_MAX,
        bint checks_lists=True,
    ):
        cdef Entry entry
        cdef Py_ssize_t n_split = 0, n_unsplit = 0
        self.utf8, self.entries = Buffer.__new__(Buffer), Buffer.__new__(Buffer)
        for text in texts:
            entry.start, entry.rules = self.n_bytes, rules
            if isinstance(text, str):
                self.append(text, False)
            elif isinstance(text, (list, tuple, np.ndarray)):
                entry.rules |= FS_TOKEN_LIST
                for token in text:
                    if not isinstance(token, str):
                        raise TypeError(
                            f"text {first_number + self.n_texts} has the token {token!r:.50}; "
                            "tokens must be strings"
                        )
                    self.append(token, True)
                if checks_lists and self.has_space_from(entry.start) and is_unsplit(text, rules):
                    n_unsplit, unsplit = n_unsplit + 1, text
                else:
                    n_split += len(text) > 1  # one word is a text and a token alike
            else:
                raise TypeError(
                    f"text {first_number + self.n_texts} is {text!r:.50}; "
                    "a text must be a string or a list of tokens"
                )
            entry.length = self.n_bytes - entry.start
            self.longest = max(self.longest, entry.length)
            self.entries.reserve((self.n_texts + 1) * sizeof(Entry))
            (<Entry *>self.entries.data)[self.n_texts] = entry
            self.n_texts += 1
            if self.n_bytes >= max_bytes:
                break
        memset(self.utf8.reserve(self.n_bytes + FS_TEXT_SLACK) + self.n_bytes, 0, FS_TEXT_SLACK)
        if n_unsplit > n_split:
            raise ValueError(
                "a text that is a list is taken as tokens, so each string in "
                f"{list(unsplit[:3])!r:.80} would be one token, spaces and all; pass a flat list "
                "of strings, of shape (n_texts,), or join the words of a phrase with underscores"
            )

    cdef inline bint has_space_from(self, size_t start) noexcept:
        cdef size_t length = self.n_bytes - start
        return length > 0 and memchr(self.utf8.data + start, c" ", length) != NULL

    cdef int append(self, text, bint is_token) except -1:
        cdef size_t length = PyUnicode_GET_LENGTH(text)
        cdef size_t room = length if PyUnicode_IS_ASCII(text) else 4 * length
        cdef uint8_t *start = self.utf8.reserve(self.n_bytes + 1 + room) + self.n_bytes
        start[0] = FS_TOKEN_MARK
        if PyUnicode_IS_ASCII(text):
            memcpy(start + is_token, PyUnicode_DATA(text), length)
        else:
            length = fs_encode_codes(
                PyUnicode_DATA(text), length, PyUnicode_KIND(text), start + is_token
            )
        self.n_bytes += is_token + length
        return 0

    cdef fs_tokenizer open(self, Py_ssize_t index) noexcept nogil:
        cdef Entry entry = (<Entry *>self.entries.data)[index]
        return fs_tokenize(self.utf8.data + entry.start, entry.length, entry.rules)

    cdef Buffer token_buffer(self):
        cdef Buffer token = Buffer.__new__(Buffer)
        token.reserve(fs_token_capacity(self.longest))
        return token

    def tokens(self):
        cdef Buffer token = self.token_buffer()
        cdef fs_tokenizer text
        cdef ptrdiff_t length
        cdef TokenStrings strings = TokenStrings(self.n_bytes)
        cdef list texts = []
        # Every 700th new list would start a search for cycles, and these can hold none.
        cdef bint was_collecting = PyGC_Disable()
        try:
            for index in range(self.n_texts):
                text = self.open(index)
                while (length := fs_next_token(&text, token.data)) >= 0:
                    strings.add(token.data, length)
                texts.append(strings.take_list())
        finally:
            if was_collecting:
                PyGC_Enable()
        return texts

    def fingerprints(self):
        """A row for each text, with the four fields of an `fs_fingerprint`."""
        cdef Buffer token = self.token_buffer()
        array = np.empty((self.n_texts, 4), np.uint64)
        cdef uint64_t[:, ::1] rows = array
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.n_texts):
                (<fs_fingerprint *>&rows[i, 0])[0] = fs_take_fingerprint(self.open(i), token.data)
        return array

    def spans(self):
        """Where the tokens of the first text are, in characters."""
        cdef Buffer token = self.token_buffer()
        cdef fs_tokenizer text = self.open(0)
        cdef const uint8_t *counted = text.text
        cdef Py_ssize_t start, end = 0
        cdef list spans = []
        while fs_next_token(&text, token.data) >= 0:
            start = end + count_characters(counted, text.token_start)
            end = start + count_characters(text.token_start, text.token_end)
            counted = text.token_end
            spans.append((start, end))
        return spans


cdef bint is_unsplit(tokens, int rules) except -1:
    """A token may be a phrase, as "New York" is, but not a long one.

    Nor may all of a list be, unless the rules are for text that was tokenised elsewhere.
    """
    cdef Py_ssize_t n_words, n_phrases = 0
    for token in tokens:
        n_words = len(token.split(None, LONGEST_PHRASE))
        if n_words > LONGEST_PHRASE:
            return True
        n_phrases += n_words > 1
    return rules & FS_TWEET and n_phrases == len(tokens)


cdef Py_ssize_t count_characters(const uint8_t *start, const uint8_t *end) noexcept:
    cdef Py_ssize_t n = 0
    for at in range(end - start):
        n += start[at] & 0xC0 != 0x80
    return n
