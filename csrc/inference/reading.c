#include "reading.h"

#include "../text/short_cuts.h"
#include "../text/surface.h"

/* If the cache is full, each byte of a run may need a summary in the thread's own memory. */
enum { MOST_UNCACHED_BYTES = 1 << 21, SHORTEST_RUN = 16 };

_Static_assert((int)FS_RUN_BYTES < FS_ONE_SHOUTED, "a run's counts do not overflow");

void fs_free_reader(fs_reader *reader) {
    fs_free_types(&reader->summarizer.types);
    fs_free_meanings(&reader->summarizer.meanings);
    free(reader->summarizer.totals.data);
    free(reader->run_memory.data);
    free(reader->spelt.data);
    free(reader->uncached.data);
}

/* A run has at most a token a byte, and a chunk for every two. Untouched pages take no memory. */
static bool make_room(fs_reader *reader) {
    enum { MOST_TOKENS = FS_RUN_BYTES + 4, MOST_CHUNKS = FS_RUN_BYTES / 2 + FS_MOST_PIECES + 8 };
    struct {
        const void *tokens[MOST_TOKENS];
        const uint8_t *edges[2 * MOST_CHUNKS];
        uint32_t counts_before[MOST_CHUNKS];
        fs_host hosts[MOST_TOKENS];
        fs_pending_token pending[MOST_TOKENS];
        fs_new_chunk new_chunks[MOST_CHUNKS];
        fs_summary *new_summaries[MOST_TOKENS];
    } *room = fs_reserve(&reader->run_memory, sizeof *room);
    if (!room) return false;
    reader->tokens = room->tokens, reader->edges = room->edges, reader->hosts = room->hosts;
    reader->counts_before = room->counts_before, reader->new_summaries = room->new_summaries;
    reader->pending = room->pending, reader->new_chunks = room->new_chunks;
    return fs_reserve(&reader->spelt, fs_token_capacity(FS_RUN_BYTES));
}

static inline uint8_t *next_spelling(const fs_reader *reader) {
    return (uint8_t *)reader->spelt.data + reader->n_spelt;
}

/* These two take what lies at `next_spelling`, and return `counts` with it added. */
static inline uint32_t add_token(fs_reader *reader, size_t length, uint32_t counts) {
    fs_pending_token *token = reader->pending + reader->n_pending++;
    token->key = fs_cache_key_of(next_spelling(reader), length, FS_OF_A_TYPE);
    token->place = (int)(counts % FS_ONE_SHOUTED);
    __builtin_prefetch(fs_first_slot(reader->cache, token->key.hash));
    reader->n_spelt += length;
    return counts + 1;
}

static inline uint32_t add_surface_feature(fs_reader *reader, size_t length, uint32_t counts) {
    if (length <= 1) return counts + (uint32_t)length * FS_ONE_SHOUTED;
    int place = (int)(counts % FS_ONE_SHOUTED) - 1;
    reader->hosts[reader->n_hosts++] = (fs_host){fs_hash(next_spelling(reader), length), place};
    return counts;
}

/* Until the text ends, or the run has `most_tokens`. */
static inline uint32_t tokenize(fs_reader *reader, fs_tokenizer *text, uint32_t counts,
                                uint32_t most_tokens) {
    bool reads_surface = reader->layout->reads_surface && text->rules & FS_TWEET;
    while (text->token_end < text->end && counts % FS_ONE_SHOUTED < most_tokens) {
        uint8_t *token = next_spelling(reader);
        ptrdiff_t length = fs_next_token(text, token);
        if (length < 0) {
            text->token_end = text->end;
            break;
        }
        counts = add_token(reader, (size_t)length, counts);
        if (!reads_surface) continue;
        size_t n = fs_spell_surface_feature(text, token, (size_t)length, next_spelling(reader));
        counts = add_surface_feature(reader, n, counts);
    }
    return counts;
}

uint32_t fs_read_odd_chunk(fs_reader *reader, const uint8_t *const *edges, uint32_t counts) {
    size_t length = (size_t)(edges[1] - edges[0]);
    fs_tokenizer text = fs_tokenize(edges[0], length, reader->rules);
    /* Few mentions and links come again. */
    if (reader->rules & FS_TWEET &&
        (simple_mention(edges[0], edges[1]) || simple_link(edges[0], edges[1])))
        return tokenize(reader, &text, counts, UINT32_MAX);

    fs_cache_key key = fs_cache_key_of(edges[0], length, 0);
    const fs_chunk_entry *entry = fs_find_entry(reader->cache, &key);
    int start = (int)(counts % FS_ONE_SHOUTED);
    if (entry) {
        for (uint32_t i = 0; i < entry->counts % FS_ONE_SHOUTED; i++)
            reader->tokens[start + i] = reader->cache->entries + entry->tokens[i];
        return counts + entry->counts;
    }
    int n_hosts = reader->n_hosts;
    uint32_t after = tokenize(reader, &text, counts, UINT32_MAX);
    if (reader->n_hosts == n_hosts && length <= FS_LONGEST_SPELLING)
        reader->new_chunks[reader->n_new_chunks++] = (fs_new_chunk){key, start, after - counts};
    return after;
}

static void add_piece(fs_reader *reader, uint32_t before, uint32_t after, bool ends_text) {
    reader->pieces[reader->n_pieces++] =
        (fs_piece){(int)(before % FS_ONE_SHOUTED), (int)(after % FS_ONE_SHOUTED),
                   (int)((after - before) / FS_ONE_SHOUTED), ends_text};
}

static inline bool is_raw(const fs_input *input) {
    return !input->words && !(input->text.rules & FS_TOKEN_LIST);
}

/* As many whole texts as fit, or else the start of one, up to white space. Returns false if that
 * text starts with a chunk that does not fit. */
static bool read_chunks(fs_reader *reader, fs_input *texts, int n_texts, ptrdiff_t room) {
    const uint8_t **edge = reader->edges;
    ptrdiff_t chunk_ends[FS_MOST_PIECES + 1];
    int n_pieces = 0;
    chunk_ends[0] = 0;
    for (; n_pieces < n_texts && n_pieces < FS_MOST_PIECES && is_raw(texts + n_pieces);) {
        fs_tokenizer *text = &texts[n_pieces].text;
        ptrdiff_t length = text->end - text->text;
        if (length > room) {
            if (n_pieces) break;
            for (length = room; length > 0 && !fs_is_ascii_space(text->text[length]);) length--;
            if (!length && !fs_is_ascii_space(*text->text)) return false;
            length += !length, n_texts = 1;
        }
        edge = reader->loops->split(text->text, length, edge);
        chunk_ends[++n_pieces] = (edge - reader->edges) / 2;
        text->text += length, room -= length;
    }
    reader->loops->look_up_chunks(reader, chunk_ends[n_pieces]);
    for (int i = 0; i < n_pieces; i++)
        add_piece(reader, reader->counts_before[chunk_ends[i]],
                  reader->counts_before[chunk_ends[i + 1]],
                  texts[i].text.text == texts[i].text.end);
    return true;
}

/* Of a token list, or of a chunk that is longer than a run. */
static bool read_tokens(fs_reader *reader, fs_tokenizer *text, uint32_t most_tokens) {
    fs_tokenizer *source = text;
    if (!(text->rules & FS_TOKEN_LIST)) source = &reader->long_chunk;
    if (source != text && source->token_end == source->end) {
        const uint8_t *end = text->text;
        while (end < text->end && !fs_is_ascii_space(*end)) end++;
        *source = fs_tokenize(text->text, (size_t)(end - text->text), reader->rules);
        text->text = end;
    }
    if (!fs_reserve(&reader->spelt, fs_token_capacity((size_t)(source->end - source->text))))
        return false;
    uint32_t counts = tokenize(reader, source, 0, most_tokens);
    add_piece(reader, 0, counts, source->token_end == text->end);
    return true;
}

static bool recall_tokens(fs_reader *reader, fs_input *input, ptrdiff_t most_tokens) {
    const fs_vocabulary *words = input->words;
    const int32_t *end = input->ids_end;
    if (end - input->ids > most_tokens) end = input->ids + most_tokens;
    size_t n_bytes = FS_TEXT_SLACK;
    for (const int32_t *id = input->ids; id < end; id++) n_bytes += fs_word_length(words, *id);
    if (!fs_reserve(&reader->spelt, n_bytes)) return false;
    uint32_t counts = 0;
    for (; input->ids < end; input->ids++) {
        size_t length = fs_word_length(words, *input->ids);
        const uint8_t *word = words->bytes + words->offsets[*input->ids];
        memcpy(next_spelling(reader), word, length);
        counts = length && *word == FS_SURFACE_MARK ? add_surface_feature(reader, length, counts)
                                                    : add_token(reader, length, counts);
    }
    add_piece(reader, 0, counts, end == input->ids_end);
    return true;
}

/* Leaves only the new ones pending. */
static void find_summaries(fs_reader *reader) {
    const fs_cache *cache = reader->cache;
    fs_pending_token *pending = reader->pending;
    for (int i = 0; i < reader->n_pending; i++)
        __builtin_prefetch(fs_entry_in(cache->entries, fs_first_slot(cache, pending[i].key.hash)));
    int n_new = 0;
    for (int i = 0; i < reader->n_pending; i++)
        if (!(reader->tokens[pending[i].place] = fs_find_entry(cache, &pending[i].key)))
            pending[n_new++] = pending[i];
    reader->n_pending = n_new;
}

static inline size_t chunk_entry_size(const fs_new_chunk *chunk) {
    return fs_entry_size(sizeof(fs_spelling) + (1 + chunk->counts % FS_ONE_SHOUTED) * 4);
}

static void cache_chunks(fs_reader *reader, uint8_t *room) {
    for (int i = 0; i < reader->n_new_chunks; i++) {
        const fs_new_chunk *chunk = reader->new_chunks + i;
        fs_chunk_entry *entry = (void *)(room += fs_spelling_room(chunk->key.length));
        const void **tokens = reader->tokens + chunk->start;
        entry->counts = chunk->counts;
        for (uint32_t t = 0; t < chunk->counts % FS_ONE_SHOUTED; t++)
            entry->tokens[t] = (uint32_t)((const uint8_t *)tokens[t] - reader->cache->entries);
        fs_publish(reader->cache, &chunk->key, entry);
        room += chunk_entry_size(chunk);
    }
}

/* Summarizes the pending tokens, and caches those and the new chunks if there is room for all. */
static bool learn(fs_reader *reader) {
    size_t summary_size = reader->layout->size, n_bytes = 0;
    int n_new = reader->n_pending;
    for (int i = 0; i < n_new; i++)
        n_bytes += fs_spelling_room(reader->pending[i].key.length) + summary_size;
    size_t n_chunk_bytes = 0;
    for (const fs_new_chunk *c = reader->new_chunks; c < reader->new_chunks + reader->n_new_chunks;
         c++)
        n_chunk_bytes += fs_spelling_room(c->key.length) + chunk_entry_size(c);
    if (!n_bytes && !n_chunk_bytes) return true;

    uint8_t *claimed = fs_claim(reader->cache, n_bytes + n_chunk_bytes);
    uint8_t *room = claimed ? claimed : fs_reserve(&reader->uncached, n_bytes);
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
    if (n_new && !fs_summarize(reader->layout, &reader->summarizer, summaries)) return false;
    if (!claimed) return true;
    for (int i = 0; i < n_new; i++)
        fs_publish(reader->cache, &reader->pending[i].key, summaries[i]);
    cache_chunks(reader, room);
    return true;
}

bool fs_read_run(fs_reader *reader, fs_input *texts, int n_texts) {
    if (!reader->tokens && !make_room(reader)) return false;
    reader->n_pieces = reader->n_hosts = reader->n_pending = reader->n_new_chunks = 0;
    reader->n_spelt = 0;
    size_t room = SHORTEST_RUN + MOST_UNCACHED_BYTES / reader->layout->size;
    if (room > FS_RUN_BYTES) room = FS_RUN_BYTES;
    bool is_in_chunk = reader->long_chunk.token_end != reader->long_chunk.end;
    if (texts->words) {
        if (!recall_tokens(reader, texts, (ptrdiff_t)room / 4)) return false;
    } else if (is_in_chunk || !is_raw(texts) ||
               !read_chunks(reader, texts, n_texts, (ptrdiff_t)room)) {
        if (!read_tokens(reader, &texts->text, (uint32_t)room / 4)) return false;
    }
    find_summaries(reader);
    return learn(reader);
}
