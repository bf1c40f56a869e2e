#include "evidence.h"

#include <math.h>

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

bool fs_size_evidence(fs_tokens *run, fs_evidence_rule rule) {
    if (!(run->evidence_sizes = fs_reserve(&run->size_memory, (size_t)run->n_types))) return false;
    for (int32_t i = run->first_new; i < run->n_types; i++) {
        uint32_t length = run->types[i].length;
        bool counts = rule.any_token_counts || fs_is_content(fs_bytes_of(run, i), length);
        run->evidence_sizes[i] = !counts ? 0 : length < UINT8_MAX ? (uint8_t)length : UINT8_MAX;
    }
    return true;
}

static double how_known(const fs_features *features, const fs_feature_list *list,
                        fs_meaning meaning) {
    if (meaning.word >= 0) return 1;
    if (features->kind != FS_CHAR_NGRAMS) return 0;
    const int32_t *ngrams = list->parts + meaning.detail + 1;
    int32_t n_known = 0;
    for (int32_t i = 0; i < ngrams[-1]; i++) n_known += ngrams[i] >= 0;
    return n_known ? fmin(1, 4.0 * n_known / ngrams[-1]) : 0;
}

double fs_evidence(const fs_features *features, const fs_tokens *run, const fs_feature_list *list,
                   int text, fs_evidence_rule rule) {
    enum { SURE_LEAD = 16 };
    double n_known = 0;
    double n_bytes = 0;
    for (int64_t i = run->offsets[text]; i < run->offsets[text + 1]; i++) {
        int32_t type = run->tokens[i];
        n_known += how_known(features, list, list->meanings[type]) * run->evidence_sizes[type];
        n_bytes += run->evidence_sizes[type];
        if (rule.by_share ? 2 * n_known - n_bytes >= SURE_LEAD : n_known > 0) return 1;
    }
    return n_known > 0 ? fmin(1, fmax(0, 4 * n_known / n_bytes - 1)) : 0;
}

fs_word_counts fs_count_words(const fs_tokens *run, const fs_feature_list *list, int text) {
    enum { WHOLE_WORD = 4 };
    int64_t n_bytes = 0;
    int64_t n_unknown = 0;
    for (int64_t i = run->offsets[text]; i < run->offsets[text + 1]; i++) {
        int32_t type = run->tokens[i];
        int size = run->evidence_sizes[type] < WHOLE_WORD ? run->evidence_sizes[type] : WHOLE_WORD;
        n_bytes += size;
        n_unknown += size & (list->meanings[type].word >> 31);
    }
    return (fs_word_counts){(double)n_bytes / WHOLE_WORD, (double)n_unknown / WHOLE_WORD};
}
