/* The tokenizer's twin, which tries the patterns on every token and takes no short cut. */
#include "text/tokenizer.c"

#include <stdlib.h>

#include "text/surface.c"

static ptrdiff_t next_plainly(fs_tokenizer *t, uint8_t *out) {
    const fs_text text = {t->text, t->end, t->rules >> FS_VERSION_SHIFT};
    const uint8_t *p = t->token_end;
    for (fs_char c; p < t->end; p = c.next)
        if ((c = fs_read_in(p, &text)).kind > FS_JOINER) return next_by_patterns(t, p, out);
    return -1;
}

static bool agrees(fs_tokenizer quick, uint8_t *token, uint8_t *expected) {
    for (fs_tokenizer plain = quick;;) {
        ptrdiff_t n = fs_next_token(&quick, token);
        if (n != next_plainly(&plain, expected)) return false;
        if (n < 0) return true;
        if (quick.token_start != plain.token_start || quick.token_end != plain.token_end ||
            memcmp(token, expected, (size_t)n) ||
            fs_spell_surface_feature(&quick, token, (size_t)n, token) !=
                spell_feature(&plain, expected, (size_t)n, expected))
            return false;
    }
}

/* The first of the texts, which lie end to end, on which the two differ, or -1. */
long first_difference(const uint8_t *texts, const long *offsets, long n_texts, int rules) {
    size_t capacity = fs_token_capacity((size_t)offsets[n_texts]);
    uint8_t *out = malloc(2 * capacity);
    long i = 0;
    for (; i < n_texts; i++) {
        size_t length = (size_t)(offsets[i + 1] - offsets[i]);
        if (!agrees(fs_tokenize(texts + offsets[i], length, rules), out, out + capacity)) break;
    }
    free(out);
    return i < n_texts ? i : -1;
}
