/* The keys of a word's character n-grams, with a mark on each side of it. Saved tables depend on
 * every detail. */
#ifndef FS_CHAR_NGRAMS_H
#define FS_CHAR_NGRAMS_H

#include "keys.h"
#include "unicode.h"

/* From the CJK radicals up, a character says as much as two letters, and counts as two. */
enum {
    FS_SHORTEST_NGRAM = 2,
    FS_LONGEST_NGRAM = 5,
    FS_FIRST_WIDE_CODE = 0x2E80,
    FS_WORD_EDGE = ' '
};

enum { FS_CODES_AT_ONCE = 63, FS_NGRAMS_AT_ONCE = (FS_CODES_AT_ONCE + 1) * FS_LONGEST_NGRAM };

/* A word that is being read. */
typedef struct {
    const uint8_t *next;
    const uint8_t *end;
    bool is_narrow;                   /* so far, no character is wide or NUL */
    uint32_t codes[FS_LONGEST_NGRAM]; /* the last that were read, and zeros before the first */
} fs_ngram_reader;

static inline fs_ngram_reader fs_read_ngrams(const uint8_t *word, size_t length) {
    return (fs_ngram_reader){word, word + length, true, {[FS_LONGEST_NGRAM - 1] = FS_WORD_EDGE}};
}

static inline uint64_t fs_with_code_before(uint64_t hash, uint32_t code) {
    return (hash ^ hash >> 32 ^ code) * 0x9E3779B97F4A7C15u;
}

static inline uint64_t *fs_add_keys_ending_in(const uint32_t *last, uint64_t *keys) {
    uint64_t hash = 0;
    for (int i = 0, length = 0; i < FS_LONGEST_NGRAM && last[-i]; i++) {
        length += last[-i] >= FS_FIRST_WIDE_CODE ? 2 : 1;
        if (length > FS_LONGEST_NGRAM) break;
        hash = fs_with_code_before(hash, last[-i]);
        if (length >= FS_SHORTEST_NGRAM) *keys++ = fs_key(hash);
    }
    return keys;
}

/* The same with no branch, for narrow characters. */
static inline uint64_t *fs_add_narrow_keys_ending_in(const uint32_t *last, uint64_t *keys) {
    uint64_t hash = fs_with_code_before(0, *last);
    for (int i = 1; i < FS_LONGEST_NGRAM; i++) {
        *keys = fs_key(hash = fs_with_code_before(hash, last[-i]));
        keys += last[-i] != 0;
    }
    return keys;
}

/* Writes up to FS_NGRAMS_AT_ONCE, and returns their end. More are left if `next` is not `end`. */
static inline uint64_t *fs_next_ngram_keys(fs_ngram_reader *word, uint64_t *keys) {
    uint32_t codes[FS_LONGEST_NGRAM + FS_CODES_AT_ONCE + 1];
    uint32_t *first = codes + FS_LONGEST_NGRAM, *last = first;
    memcpy(codes, word->codes, sizeof word->codes);
    for (const uint8_t *p; (p = word->next) < word->end && last < first + FS_CODES_AT_ONCE;) {
        fs_char c = *p < 0x80 ? (fs_char){.code = *p, .next = p + 1} : fs_decode_utf8(p, word->end);
        word->is_narrow &= c.code - 1 < FS_FIRST_WIDE_CODE - 1;
        *last++ = c.code, word->next = c.next;
    }
    if (word->next == word->end)
        *last++ = FS_WORD_EDGE;
    else
        memcpy(word->codes, last - FS_LONGEST_NGRAM, sizeof word->codes);
    for (const uint32_t *code = first; code < last; code++)
        keys = word->is_narrow ? fs_add_narrow_keys_ending_in(code, keys)
                               : fs_add_keys_ending_in(code, keys);
    return keys;
}

#endif
