#include "reading.h"

#include "../text/short_cuts.h"
#include "../text/surface.h"

/* If the cache is full, each byte of a run may need a summary in the thread's own memory. */
enum { MOST_UNCACHED_BYTES = 1 << 21, SHORTEST_RUN = 16 };

/* Of a text that is read a token at a time, since nothing bounds their length. */
enum { MOST_LISTED_TOKENS = 256 };

_Static_assert(4 * FS_RUN_BYTES <= UINT16_MAX && MOST_LISTED_TOKENS * UINT8_MAX <= UINT16_MAX,
               "a run's counts and its evidence fit 16 bits");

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
        uint8_t text[FS_RUN_BYTES + 2 * FS_TEXT_SLACK];
        uint16_t edges[2 * MOST_CHUNKS];
        fs_counts counts_before[MOST_CHUNKS];
        fs_host hosts[MOST_TOKENS];
        fs_pending_token pending[MOST_TOKENS];
        fs_new_chunk new_chunks[MOST_CHUNKS];
        fs_summary *new_summaries[MOST_TOKENS];
    } *room = fs_reserve(&reader->run_memory, sizeof *room);
    if (!room) return false;
    reader->text = room->text;
    reader->tokens = room->tokens, reader->edges = room->edges, reader->hosts = room->hosts;
    reader->counts_before = room->counts_before, reader->new_summaries = room->new_summaries;
    reader->pending = room->pending, reader->new_chunks = room->new_chunks;
    return fs_reserve(&reader->spelt, fs_token_capacity(FS_RUN_BYTES));
}

static inline uint8_t *next_spelling(const fs_reader *reader) {
    return (uint8_t *)reader->spelt.data + reader->n_spelt;
}

/* These two take what lies at `next_spelling`, and return `counts` with it added. */
static inline fs_counts add_token(fs_reader *reader, size_t length, fs_counts counts) {
    fs_pending_token *token = reader->pending + reader->n_pending++;
    token->key = fs_cache_key_of(next_spelling(reader), length);
    token->place = fs_n_tokens(counts);
    reader->n_spelt += length;
    return counts + 1;
}

static inline fs_counts add_surface_feature(fs_reader *reader, size_t length, fs_counts counts) {
    if (length <= 1) return counts + (uint32_t)length * FS_ONE_SHOUTED;
    int place = fs_n_tokens(counts) - 1;
    reader->hosts[reader->n_hosts++] = (fs_host){fs_hash(next_spelling(reader), length), place};
    return counts;
}

/* Until the text ends, or the run has `most_tokens`. */
static inline fs_counts tokenize(fs_reader *reader, fs_tokenizer *text, fs_counts counts,
                                 int most_tokens) {
    bool reads_surface = reader->layout->reads_surface && text->rules & FS_TWEET;
    while (text->token_end < text->end && fs_n_tokens(counts) < most_tokens) {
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

static const uint8_t mention_token[sizeof(fs_spelling)] = "<user>",
                     link_token[sizeof(fs_spelling)] = "<url>";

static inline fs_counts add_link(fs_reader *reader, fs_tokenizer link, fs_counts counts) {
    reader->tokens[fs_n_tokens(counts++)] = reader->link;
    if (!reader->layout->reads_surface) return counts;
    link.token_end = link.end;
    size_t length = strlen((const char *)link_token);
    return add_surface_feature(
        reader, fs_spell_surface_feature(&link, link_token, length, next_spelling(reader)), counts);
}

fs_counts fs_read_odd_chunk(fs_reader *reader, const uint8_t *chunk, const uint8_t *end,
                            fs_counts counts) {
    size_t length = (size_t)(end - chunk);
    fs_tokenizer text = fs_tokenize(chunk, length, reader->rules);
    int start = fs_n_tokens(counts);
    /* A chunk that is only split at white space is cached as its type. */
    if (!(reader->rules & FS_TWEET)) return tokenize(reader, &text, counts, FS_ONE_SHOUTED);
    /* Few mentions and links come again, so they are not cached at all. */
    ptrdiff_t n_in_mention = simple_mention(chunk, end);
    if (n_in_mention == (ptrdiff_t)length && reader->mention)
        return reader->tokens[start] = reader->mention, counts + 1;
    if (n_in_mention) return tokenize(reader, &text, counts, FS_ONE_SHOUTED);
    if (reader->link && simple_link(chunk, end) == (ptrdiff_t)length)
        return add_link(reader, text, counts);

    fs_cache_key key = fs_cache_key_of(chunk, length);
    const fs_entry *entry = fs_find_entry(reader->cache, &key, FS_AS_CHUNK);
    if (entry) {
        for (int i = 0; i < fs_n_tokens(entry->counts); i++)
            reader->tokens[start + i] = reader->cache->entries + entry->tokens[i];
        return counts + entry->counts;
    }
    int n_hosts = reader->n_hosts;
    fs_counts after = tokenize(reader, &text, counts, FS_ONE_SHOUTED);
    if (reader->n_hosts == n_hosts && length <= FS_LONGEST_SPELLING)
        reader->new_chunks[reader->n_new_chunks++] = (fs_new_chunk){key, start, after - counts};
    return after;
}

static void add_piece(fs_reader *reader, fs_counts before, fs_counts after, bool ends_text) {
    reader->pieces[reader->n_pieces++] =
        (fs_piece){fs_n_tokens(before), fs_n_tokens(after),
                   (int)((after - before) / FS_ONE_SHOUTED), ends_text};
}

static inline bool is_raw(const fs_input *input) {
    return !input->words && !(input->text.rules & FS_TOKEN_LIST);
}

/* As many whole texts as fit, or else the start of one, up to white space. Returns false if that
 * text starts with a chunk that does not fit. */
static bool read_chunks(fs_reader *reader, fs_input *texts, int n_texts, ptrdiff_t room) {
    uint16_t *edge = reader->edges;
    ptrdiff_t n_bytes = 0;
    ptrdiff_t chunk_ends[FS_MOST_PIECES + 1];
    int n_pieces = 0;
    chunk_ends[0] = 0;
    for (; n_pieces < n_texts && n_pieces < FS_MOST_PIECES && is_raw(texts + n_pieces);) {
        fs_tokenizer *text = &texts[n_pieces].text;
        ptrdiff_t length = text->end - text->text;
        if (n_bytes + length > room) {
            if (n_pieces) break;
            for (length = room; length > 0 && !fs_is_ascii_space(text->text[length]);) length--;
            if (!length && !fs_is_ascii_space(*text->text)) return false;
            length += !length, n_texts = 1;
        }
        edge = reader->loops->split(reader, text->text, length, n_bytes, edge);
        chunk_ends[++n_pieces] = (edge - reader->edges) / 2;
        text->text += length, n_bytes += length;
    }
    reader->loops->look_up_chunks(reader, chunk_ends[n_pieces]);
    for (int i = 0; i < n_pieces; i++)
        add_piece(reader, reader->counts_before[chunk_ends[i]],
                  reader->counts_before[chunk_ends[i + 1]],
                  texts[i].text.text == texts[i].text.end);
    return true;
}

/* Of a token list, or of a chunk that is longer than a run. */
static bool read_tokens(fs_reader *reader, fs_tokenizer *text, int most_tokens) {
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
    fs_counts counts = tokenize(reader, source, 0, most_tokens);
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
    fs_counts counts = 0;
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

static inline const fs_summary *find_type(const fs_cache *cache, const uint8_t *token) {
    fs_cache_key key = fs_cache_key_of(token, strlen((const char *)token));
    return fs_find_entry(cache, &key, FS_AS_TYPE);
}

bool fs_read_run(fs_reader *reader, fs_input *texts, int n_texts) {
    if (!reader->tokens && !make_room(reader)) return false;
    reader->n_pieces = reader->n_hosts = reader->n_pending = reader->n_new_chunks = 0;
    reader->n_spelt = 0;
    reader->mention = find_type(reader->cache, mention_token);
    reader->link = find_type(reader->cache, link_token);
    size_t room = SHORTEST_RUN + MOST_UNCACHED_BYTES / reader->layout->size;
    if (room > FS_RUN_BYTES) room = FS_RUN_BYTES;
    int most_tokens = room < MOST_LISTED_TOKENS ? (int)room : MOST_LISTED_TOKENS;
    bool is_in_chunk = reader->long_chunk.token_end != reader->long_chunk.end;
    if (texts->words) {
        if (!recall_tokens(reader, texts, most_tokens)) return false;
    } else if (is_in_chunk || !is_raw(texts) ||
               !read_chunks(reader, texts, n_texts, (ptrdiff_t)room)) {
        if (!read_tokens(reader, &texts->text, most_tokens)) return false;
    }
    reader->type_role = is_raw(texts) && !(reader->rules & FS_TWEET) ? FS_AS_CHUNK : FS_AS_TYPE;
    if (!fs_settle_pending(reader)) return false;
    ptrdiff_t n_tokens = reader->pieces[reader->n_pieces - 1].end;
    ptrdiff_t last = (ptrdiff_t)reader->layout->n_busy_bytes - 1;
    fs_prefetch_all(reader->tokens, n_tokens, sizeof(fs_summary));
    if (last >= FS_CACHE_LINE) fs_prefetch_all(reader->tokens, n_tokens, last);
    return true;
}
