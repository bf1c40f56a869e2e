/* Finds or makes the summaries of the tokens that the tokenizer gave, and caches what is new. */
#include "reading.h"

/* Leaves only the new ones pending. */
static void find_summaries(fs_reader *reader) {
    const fs_cache *cache = reader->cache;
    fs_pending_token *pending = reader->pending;
    for (int i = 0; i < reader->n_pending; i++)
        __builtin_prefetch(fs_group_of(cache, pending[i].key.hash, reader->type_role));
    for (int i = 0; i < reader->n_pending; i++)
        reader->tokens[pending[i].place] =
            fs_likely_entry(cache, pending[i].key.hash, reader->type_role);
    for (int i = 0; i < reader->n_pending; i++)
        __builtin_prefetch(reader->tokens[pending[i].place]);
    int n_new = 0;
    for (int i = 0; i < reader->n_pending; i++) {
        if (!(reader->tokens[pending[i].place] =
                  fs_find_entry(cache, &pending[i].key, reader->type_role)))
            pending[n_new++] = pending[i];
    }
    reader->n_pending = n_new;
}

/* Gives each pending token a summary, in the cache if there is room. */
static bool summarize_pending(fs_reader *reader, bool *are_cached) {
    size_t summary_size = reader->layout->size, n_bytes = 0;
    int n_new = reader->n_pending;
    for (int i = 0; i < n_new; i++)
        n_bytes += fs_spelling_room(reader->pending[i].key.length) + summary_size;
    uint8_t *room = fs_claim(reader->cache, n_bytes);
    if (!(*are_cached = room)) room = fs_reserve(&reader->uncached, n_bytes);
    fs_types *types = &reader->summarizer.types;
    if (!room || !fs_reserve_types(types, n_new)) return false;
    fs_summary **summaries = reader->new_summaries;
    types->bytes = reader->spelt.data, types->n_types = n_new;
    for (int i = 0; i < n_new; i++, room += summary_size) {
        const fs_cache_key *key = &reader->pending[i].key;
        room += fs_spelling_room(key->length);
        reader->tokens[reader->pending[i].place] = summaries[i] = (fs_summary *)room;
        types->each[i] = (fs_type){key->bytes - types->bytes, (uint32_t)key->length, -1};
        types->hashes[i] = fs_hash(key->bytes, key->length);
    }
    if (!fs_summarize(reader->layout, &reader->summarizer, summaries)) return false;
    for (int i = 0; *are_cached && i < n_new; i++) {
        fs_spell_entry(summaries[i], &reader->pending[i].key);
        summaries[i]->counts = 1;
        summaries[i]->tokens[0] = (uint32_t)((uint8_t *)summaries[i] - reader->cache->entries);
        fs_publish(reader->cache, &reader->pending[i].key, reader->type_role, summaries[i]);
    }
    return true;
}

/* The bytes of the entry that it needs, or 0 if its one token's will do. */
static inline size_t entry_size(const fs_reader *reader, const fs_new_chunk *chunk) {
    if (chunk->counts == 1 && fs_is_spelt(reader->tokens[chunk->start], &chunk->key)) return 0;
    size_t size =
        offsetof(fs_entry, tokens) + (size_t)fs_n_tokens(chunk->counts) * sizeof(uint32_t);
    return fs_spelling_room(chunk->key.length) + fs_rounded_up(size, FS_ENTRY_ALIGNMENT);
}

static void cache_new_chunks(fs_reader *reader) {
    const fs_new_chunk *chunks = reader->new_chunks, *end = chunks + reader->n_new_chunks;
    size_t n_bytes = 0;
    for (const fs_new_chunk *chunk = chunks; chunk < end; chunk++)
        n_bytes += entry_size(reader, chunk);
    uint8_t *room = fs_claim(reader->cache, n_bytes);
    for (const fs_new_chunk *chunk = chunks; room && chunk < end; chunk++) {
        const void **tokens = reader->tokens + chunk->start;
        size_t size = entry_size(reader, chunk);
        fs_entry *entry = (void *)(room + (size ? fs_spelling_room(chunk->key.length) : 0));
        if (size) {
            fs_spell_entry(entry, &chunk->key);
            entry->counts = chunk->counts;
            for (int t = 0; t < fs_n_tokens(chunk->counts); t++)
                entry->tokens[t] = (uint32_t)((const uint8_t *)tokens[t] - reader->cache->entries);
        }
        fs_publish(reader->cache, &chunk->key, FS_AS_CHUNK, size ? entry : tokens[0]);
        room += size;
    }
}

bool fs_settle_pending(fs_reader *reader) {
    find_summaries(reader);
    bool are_cached = true;
    if (reader->n_pending && !summarize_pending(reader, &are_cached)) return false;
    if (are_cached && reader->n_new_chunks) cache_new_chunks(reader);
    return true;
}
