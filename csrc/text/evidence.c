#include "evidence.h"

#include "patterns.h"

bool fs_is_content(const uint8_t *token, size_t length) {
    if (length > 3 && fs_is_ascii_letter(*token)) return true; /* a short cut for most words */
    static const char *const added[] = {"rt", "via", "<user>", "<url>", NULL};
    const fs_text text = {token, token + length, FS_RULES_VERSION};
    if (!length || (fs_is_one_of(*token, "rRv<") && fs_is_listed(token, text.end, added)))
        return false;
    for (fs_char c = {.next = token}; c.next < text.end;) {
        c = fs_read_in(c.next, &text);
        if (fs_is_alnum(c) || c.kind == FS_EMOJI || c.kind == FS_FLAG_HALF) return true;
    }
    return fs_match_emoticon(token, &text, true) == text.end;
}

static double how_known(const fs_features *features, const fs_meanings *meanings, int32_t type) {
    if (meanings->each[type].word >= 0) return 1;
    if (features->kind != FS_CHAR_NGRAMS) return 0;
    const int32_t *ngrams = meanings->parts + meanings->each[type].detail + 1;
    int64_t n_known = 0;
    for (int32_t i = 0; i < ngrams[-1]; i++) n_known += ngrams[i] >= 0;
    return fs_known_by_ngrams(n_known, ngrams[-1]);
}

double fs_evidence(const fs_features *features, const fs_tokens *run, const fs_feature_list *list,
                   int text, fs_evidence_rule rule, fs_word_counts *counts) {
    double n_known = 0;
    double n_bytes = 0;
    bool is_sure = false;
    *counts = (fs_word_counts){0, 0};
    for (int64_t i = run->offsets[text]; i < run->offsets[text + 1]; i++) {
        int32_t type = run->tokens[i];
        size_t length = run->types.each[type].length;
        int size = fs_evidence_size(fs_bytes_of(&run->types, type), length, rule);
        double n_words = size < FS_WHOLE_WORD ? (double)size / FS_WHOLE_WORD : 1;
        counts->n_words += n_words;
        counts->n_unknown += list->meanings.each[type].word < 0 ? n_words : 0;
        if (is_sure) continue;
        n_known += how_known(features, &list->meanings, type) * size;
        n_bytes += size;
        is_sure = fs_is_sure(n_known, n_bytes, rule);
    }
    return is_sure ? 1 : fs_partial_evidence(n_known, n_bytes);
}
