#include "tokens.h"

#include "surface.h"

/* These bound a thread's memory, but for one long text. */
enum { MAX_TYPES = 1 << 19, MAX_TYPE_BYTES = 1 << 22 };

void fs_free_tokens(fs_tokens *run) {
    free(run->cache.entries);
    free(run->token_memory.data);
    free(run->surface_memory.data);
    fs_free_types(&run->types);
    free(run->byte_memory.data);
    *run = (fs_tokens){0};
}

void fs_forget_types(fs_tokens *run) {
    if (run->cache.entries)
        memset(run->cache.entries, 0, (size_t)FS_ENTRY_BYTES << run->cache.n_bits);
    memset(run->recent, 0, sizeof run->recent);
    run->types.n_types = 0;
    run->n_bytes = 0;
}

bool fs_has_too_many_types(const fs_tokens *run) {
    return run->types.n_types > MAX_TYPES || run->n_bytes > MAX_TYPE_BYTES;
}

/* The type of the token that lies after the bytes of the others, or -1. Chunks that are new often
 * hold short tokens that are not: a mention, a link, a comma. Looking further for the rest would
 * wait on memory, and so cost more than a new type does. */
static inline int32_t find_type(fs_tokens *run, size_t length) {
    const uint8_t *token = run->types.bytes + run->n_bytes;
    uint64_t hash = fs_hash(token, length);
    if (length < sizeof(uint64_t)) {
        uint64_t key = fs_load_bytes(token, length) | (uint64_t)(length + 1) << 56;
        fs_recent_type *recent = run->recent + hash % FS_RECENT_TYPES;
        if (recent->key == key) return recent->type;
        *recent = (fs_recent_type){key, run->types.n_types};
    }
    if (!fs_reserve_types(&run->types, (int64_t)run->types.n_types + 1)) return -1;
    run->types.each[run->types.n_types] = (fs_type){(int64_t)run->n_bytes, (uint32_t)length, -1};
    run->types.hashes[run->types.n_types] = hash;
    run->n_bytes += length;
    return run->types.n_types++;
}

int64_t fs_cut_tokens(fs_tokens *run, fs_tokenizer *text, int64_t at, int64_t n_spare) {
    size_t n_bytes = (size_t)(text->end - text->text);
    uint8_t *bytes = fs_reserve(&run->byte_memory, run->n_bytes + fs_token_capacity(n_bytes));
    size_t most_tokens = (size_t)(at + n_spare) + n_bytes;
    run->tokens = fs_reserve(&run->token_memory, most_tokens * sizeof *run->tokens);
    run->types.bytes = bytes;
    if (!bytes || !run->tokens) return -1;
    bool reads_surface = run->reads_surface && text->rules & FS_TWEET;
    while (text->token_end < text->end) {
        uint8_t *token = bytes + run->n_bytes;
        ptrdiff_t length = fs_next_token(text, token);
        if (length < 0) break;
        if ((run->tokens[at++] = find_type(run, (size_t)length)) < 0) return -1;
        if (!reads_surface) continue;
        size_t n = fs_spell_surface_feature(text, token, (size_t)length, bytes + run->n_bytes);
        if (n && (run->tokens[at++] = ~find_type(run, n)) >= 0) return -1;
    }
    return at;
}

bool fs_recall_tokens(fs_tokens *run, const fs_vocabulary *v, const int32_t *ids, int64_t n_ids) {
    run->tokens = fs_reserve(&run->token_memory, (size_t)n_ids * sizeof *run->tokens);
    if (!run->tokens || !fs_reserve_types(&run->types, n_ids)) return false;
    for (int32_t i = 0; i < n_ids; i++) {
        size_t length = fs_word_length(v, ids[i]);
        run->tokens[i] = length && v->bytes[v->offsets[ids[i]]] == FS_SURFACE_MARK ? ~i : i;
        run->types.each[i] = (fs_type){v->offsets[ids[i]], (uint32_t)length, ids[i]};
        run->types.hashes[i] = fs_hash(v->bytes + v->offsets[ids[i]], length);
    }
    run->offsets[1] = run->types.n_types = (int32_t)n_ids;
    run->types.first_new = 0;
    run->types.bytes = v->bytes;
    run->n_bytes = SIZE_MAX; /* too many, so that raw texts start by forgetting these types */
    run->types.looked_up_in = v->slots;
    return true;
}

bool fs_set_surface_aside(fs_tokens *run, int n_texts) {
    size_t room = (size_t)run->offsets[n_texts] + 1;
    fs_surface_feature *surface = fs_reserve(&run->surface_memory, room * sizeof *surface);
    if (!(run->surface = surface)) return false;
    int32_t *tokens = run->tokens;
    int64_t n_tokens = 0;
    for (int64_t i = 0, at = 0; i < n_texts; i++) {
        int64_t start = n_tokens;
        for (int64_t end = run->offsets[i + 1]; at < end; at++) { /* no branch could be foreseen */
            int32_t type = tokens[at];
            surface[at - n_tokens] = (fs_surface_feature){~type, (int32_t)(n_tokens - start - 1)};
            tokens[n_tokens] = type;
            n_tokens += type >= 0;
        }
        run->offsets[i + 1] = n_tokens;
        run->surface_offsets[i + 1] = at - n_tokens;
    }
    return true;
}
