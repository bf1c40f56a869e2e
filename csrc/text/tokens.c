#include "tokens.h"

enum { RUN = 32 }; /* tokens */

void fs_free_tokens(fs_tokens *text) {
    free(text->token_memory.data);
    free(text->byte_memory.data);
    *text = (fs_tokens){0};
}

static inline fs_token make_token(const uint8_t *bytes, size_t length) {
    return (fs_token){bytes, fs_hash(bytes, length), (uint32_t)length, -1};
}

bool fs_cut_tokens(fs_tokens *text, fs_tokenizer source) {
    size_t capacity = fs_token_capacity((size_t)(source.end - source.text));
    uint8_t *bytes = fs_reserve(&text->byte_memory, capacity);
    const fs_vocabulary *v = text->expected;
    text->looked_up_in = NULL;
    for (int64_t n = 0;;) {
        fs_token *tokens = fs_reserve(&text->token_memory, (size_t)(n + RUN) * sizeof *tokens);
        if (!bytes || !tokens) return false;
        for (int64_t end = n + RUN; n < end; n++) {
            ptrdiff_t length = fs_next_token(&source, bytes);
            if (length < 0) {
                text->tokens = tokens;
                text->n_tokens = n;
                return true;
            }
            tokens[n] = make_token(bytes, (size_t)length);
            bytes += length;
            if (v) __builtin_prefetch(v->slots + (tokens[n].hash & v->mask));
        }
    }
}

bool fs_recall_tokens(fs_tokens *text, const fs_vocabulary *v, const int32_t *ids, int64_t n_ids) {
    text->tokens = fs_reserve(&text->token_memory, (size_t)n_ids * sizeof(fs_token));
    if (!text->tokens) return false;
    for (int64_t i = 0; i < n_ids; i++) {
        text->tokens[i] = make_token(v->bytes + v->offsets[ids[i]], fs_word_length(v, ids[i]));
        text->tokens[i].word = ids[i];
    }
    text->n_tokens = n_ids;
    text->looked_up_in = v->slots;
    return true;
}

/* A look-up is a chain of three loads that may each miss the cache. Taking a run of tokens down
 * the chain together lets their misses overlap. */
static void look_up_run(const fs_vocabulary *v, fs_token *first, const fs_token *end) {
    for (fs_token *token = first; token < end; token++) {
        int32_t likely = fs_slot_id(v->slots[token->hash & v->mask]);
        __builtin_prefetch(v->bytes + v->offsets[likely + (likely < 0)]);
    }
    for (fs_token *token = first; token < end; token++)
        token->word = fs_slot_id(*fs_find_slot(v, token->bytes, token->length, token->hash));
}

void fs_look_up_words(fs_tokens *text, const fs_vocabulary *v) {
    if (text->looked_up_in == v->slots) return;
    text->looked_up_in = v->slots;
    for (int64_t first = 0, n = text->n_tokens; first < n; first += RUN)
        look_up_run(v, text->tokens + first, text->tokens + (first + RUN < n ? first + RUN : n));
}
