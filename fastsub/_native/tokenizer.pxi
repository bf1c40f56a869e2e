cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


cdef extern from "text/tokenizer.h" nogil:
    enum:
        FS_RULES_VERSION, FS_TWEET, FS_LOWERCASE, FS_SPLIT_CONTRACTIONS
        FS_VERSION_SHIFT, FS_TOKEN_LIST, FS_TOKEN_MARK, FS_TEXT_SLACK

    ctypedef struct fs_tokenizer:
        const uint8_t *text
        const uint8_t *token_start
        const uint8_t *token_end

    size_t fs_token_capacity(size_t text_length)
    fs_tokenizer fs_tokenize(const uint8_t *text, size_t length, int rules)
    ptrdiff_t fs_next_token(fs_tokenizer *tokenizer, uint8_t *out)


cdef extern from "text/tokens.h" nogil:
    bint fs_cut_tokens(fs_tokens *, fs_tokenizer)


RULES_VERSION, VERSION_SHIFT = FS_RULES_VERSION, FS_VERSION_SHIFT
TWEET, LOWERCASE, SPLIT_CONTRACTIONS = FS_TWEET, FS_LOWERCASE, FS_SPLIT_CONTRACTIONS
TEXT_SLACK = FS_TEXT_SLACK


ctypedef struct Entry:
    size_t start
    size_t length
    int rules


@cython.final
cdef class Texts(Source):
    """Strings and token lists, packed as UTF-8 so that C can read them without the GIL."""

    cdef Buffer utf8, entries
    cdef size_t n_bytes, longest

    def __init__(self, texts, int rules, Py_ssize_t first_number=0):
        cdef Entry entry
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
        memset(self.utf8.reserve(self.n_bytes + FS_TEXT_SLACK) + self.n_bytes, 0, FS_TEXT_SLACK)

    cdef int append(self, text, bint is_token) except -1:
        cdef Py_ssize_t length
        cdef const char *source
        cdef bytes encoded
        if PyUnicode_IS_ASCII(text):
            source = PyUnicode_AsUTF8AndSize(text, &length)
        else:  # the call above would leave a UTF-8 copy inside the caller's string
            encoded = PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass")
            source, length = encoded, len(encoded)
        cdef uint8_t *end = self.utf8.reserve(self.n_bytes + 1 + length) + self.n_bytes
        end[0] = FS_TOKEN_MARK
        memcpy(end + is_token, source, length)
        self.n_bytes += is_token + length
        return 0

    cdef inline fs_tokenizer open(self, Py_ssize_t index) noexcept nogil:
        cdef Entry entry = (<Entry *>self.entries.data)[index]
        return fs_tokenize(self.utf8.data + entry.start, entry.length, entry.rules)

    cdef bint read(self, Py_ssize_t index, fs_tokens *out) noexcept nogil:
        return fs_cut_tokens(out, self.open(index))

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


cdef Py_ssize_t count_characters(const uint8_t *start, const uint8_t *end) noexcept:
    cdef Py_ssize_t n = 0
    for at in range(end - start):
        n += start[at] & 0xC0 != 0x80
    return n
