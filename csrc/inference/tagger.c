#include "tagger.h"

#include "../kernels/arena.h"
#include "orthography.h"

enum { MIN_RUN = 16, MAX_RUN = 256 }; /* tokens, whose new rows are folded in one product */
enum { WAYS = 4 };                    /* places in the cache where a token may be */
enum { MAX_SETS = 1 << 12 };
enum { LONGEST_CACHED = 15 }; /* bytes: with its length, it fills a key */
enum { MAX_USES = 64 };       /* so that a token that is no longer met soon gives way */

typedef struct {
    uint64_t head;
    uint64_t tail; /* never 0 */
} cache_key;

typedef struct {
    cache_key key;
    float *row;
    uint64_t last_run : 56;
    uint64_t uses : 8;
} cache_entry;

/* A new token as the vocabulary would spell it, among the worker's text. */
typedef struct {
    size_t start;
    size_t length;
    uint64_t hash;
} new_word;

struct fs_tagger_worker {
    const fs_tagger *tagger;
    size_t row_length;
    size_t n_sets;
    int run_length;
    uint64_t run; /* counts from 1 */
    cache_entry *entries;
    float *unused_row;   /* rows are handed out in order, so that few tokens touch few pages */
    float *passing_rows; /* for one run's tokens that the cache does not take */
    float *made_vectors; /* for one run's unknown words, from their sub-words */
    fs_window_token *line;
    fs_new_token *new_tokens;
    new_word *new_words;
    int n_new;
    int n_passing;
    size_t n_word_bytes;
    void *workspace;
    fs_buffer *text_memory; /* the sentences', since a worker outlives its longest text */
};

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static inline void prefetch_row(const float *table, int32_t row, int length) {
    for (int at = 0; at < length; at += FS_ROW_ALIGNMENT)
        __builtin_prefetch(table + (ptrdiff_t)row * length + at, 0, 2);
}

static void take_arrays(arena *from, fs_tagger_worker *w) {
    const fs_tagger *tagger = w->tagger;
    size_t line_length = (size_t)(w->run_length + 2 * tagger->network.window);
    TAKE(from, w->entries, w->n_sets * WAYS);
    TAKE(from, w->line, line_length);
    TAKE(from, w->new_tokens, line_length);
    TAKE(from, w->new_words, line_length);
    w->workspace = take(from, tagger->kernels->tagger_workspace(&tagger->network));
    if (tagger->vectors.subwords) TAKE(from, w->made_vectors, line_length * tagger->vectors.dim);
    TAKE(from, w->passing_rows, line_length * w->row_length);
    TAKE(from, w->unused_row, w->n_sets * WAYS * w->row_length);
}

static fs_tagger_worker plan_worker(const fs_tagger *tagger) {
    int window = tagger->network.window;
    fs_tagger_worker w = {.tagger = tagger};
    w.row_length = (size_t)(2 * window + 1) * (size_t)tagger->network.unit_stride;
    int64_t n_rows = (int64_t)(tagger->cache_bytes / sizeof(float) / w.row_length);
    w.n_sets = (size_t)larger(1, smaller(n_rows / WAYS, MAX_SETS));
    w.run_length = (int)larger(MIN_RUN + 2 * window, smaller(n_rows / 2, MAX_RUN));
    return w;
}

size_t fs_tagger_worker_size(const fs_tagger *tagger) {
    fs_tagger_worker w = plan_worker(tagger);
    arena measure = {NULL, 0};
    take(&measure, sizeof w);
    take_arrays(&measure, &w);
    return measure.used + LINE_BYTES;
}

fs_tagger_worker *fs_start_tagger_worker(const fs_tagger *tagger, void *memory) {
    arena from = {memory, -(uintptr_t)memory % LINE_BYTES};
    fs_tagger_worker *w = take(&from, sizeof *w);
    *w = plan_worker(tagger);
    take_arrays(&from, w);
    return w;
}

void fs_free_sentences(fs_sentences *sentences) {
    free(sentences->token_memory.data);
    free(sentences->tag_memory.data);
    free(sentences->text_memory.data);
}

int64_t fs_add_sentence(const fs_tagger *tagger, fs_sentences *sentences, fs_tokenizer text) {
    uint8_t *unread =
        fs_reserve(&sentences->text_memory, fs_token_capacity((size_t)(text.end - text.text)));
    if (!unread) return -1;
    if (text.rules & FS_TOKEN_LIST) text.rules = FS_TOKEN_LIST; /* only a new token is normalised */
    int64_t first = sentences->n_tokens;
    int64_t end = first;
    for (; fs_next_token(&text, unread) >= 0; end++) {
        sentences->tokens =
            fs_reserve(&sentences->token_memory, (size_t)(end + 1) * sizeof(fs_typed_token));
        if (!sentences->tokens) return -1;
        sentences->tokens[end].bytes = text.token_start;
        sentences->tokens[end].length = (uint32_t)(text.token_end - text.token_start);
    }
    for (int64_t i = first, window = tagger->network.window; i < end; i++) {
        sentences->tokens[i].before = (uint8_t)smaller(i - first, window);
        sentences->tokens[i].after = (uint8_t)smaller(end - 1 - i, window);
    }
    sentences->n_tokens = end;
    return end - first;
}

/* Lists a token to be folded into `row`, which it returns. Its word is that of the token alone, so
 * a string and the list of its tokens get the same tags. */
static float *add_new_token(fs_tagger_worker *w, fs_typed_token token, float *row) {
    const fs_tagger *tagger = w->tagger;
    size_t list_length = 1 + (size_t)token.length;
    size_t list_start = w->n_word_bytes + fs_token_capacity(list_length);
    uint8_t *words = fs_reserve(w->text_memory, list_start + list_length + FS_TEXT_SLACK);
    if (!words) return NULL;
    uint8_t *word = words + w->n_word_bytes;
    uint8_t *list = words + list_start;
    list[0] = FS_TOKEN_MARK;
    memcpy(list + 1, token.bytes, token.length);
    memset(list + list_length, 0, FS_TEXT_SLACK);

    fs_new_token *new_token = &w->new_tokens[w->n_new];
    new_token->row = row;
    if (tagger->network.orthography) {
        fs_orthographic_buckets(token.bytes, token.length, word, new_token->buckets);
        for (int k = 0; k < FS_ORTHOGRAPHIC_FEATURES; k++)
            prefetch_row(tagger->network.orthography, new_token->buckets[k], FS_ORTHOGRAPHIC_DIM);
    }
    fs_tokenizer text = fs_tokenize(list, list_length, tagger->rules | FS_TOKEN_LIST);
    size_t length = (size_t)fs_next_token(&text, word);
    uint64_t hash = fs_hash(word, length);
    __builtin_prefetch(tagger->vectors.words.slots + (hash & tagger->vectors.words.mask));
    w->new_words[w->n_new++] = (new_word){w->n_word_bytes, length, hash};
    w->n_word_bytes += length;
    return row;
}

/* A look-up is a chain of loads that may each miss the cache. Here the words' misses overlap. */
static void look_up_new_words(const fs_tagger_worker *w) {
    const fs_word_vectors *vectors = &w->tagger->vectors;
    const fs_vocabulary *v = &vectors->words;
    const uint8_t *bytes = w->text_memory->data;
    for (int i = 0; i < w->n_new; i++) {
        int32_t likely = fs_slot_id(v->slots[w->new_words[i].hash & v->mask]);
        __builtin_prefetch(v->bytes + v->offsets[likely + (likely < 0)]);
    }
    for (int i = 0; i < w->n_new; i++) {
        new_word word = w->new_words[i];
        int32_t id = fs_slot_id(*fs_find_slot(v, bytes + word.start, word.length, word.hash));
        float *room = vectors->subwords ? w->made_vectors + (ptrdiff_t)i * vectors->dim : NULL;
        w->new_tokens[i].vector =
            fs_word_vector(vectors, id, bytes + word.start, word.length, room);
        if (id >= 0) prefetch_row(vectors->matrix, id, vectors->dim);
    }
}

static float *add_passing_token(fs_tagger_worker *w, fs_typed_token token) {
    return add_new_token(w, token, w->passing_rows + (size_t)w->n_passing++ * w->row_length);
}

/* The least used entry that this run does not need, or NULL. One of the others ages. */
static cache_entry *make_room(const fs_tagger_worker *w, cache_entry *set) {
    cache_entry *least = NULL;
    for (cache_entry *entry = set; entry < set + WAYS; entry++)
        if (entry->last_run != w->run && (!least || entry->uses < least->uses)) least = entry;
    cache_entry *ageing = set + w->run % WAYS;
    ageing->uses -= ageing->uses > 1;
    return least;
}

static inline cache_key key_of(fs_typed_token token) {
    uint64_t tail = fs_load_bytes(token.bytes + 8, token.length > 8 ? token.length - 8 : 0);
    return (cache_key){fs_load_bytes(token.bytes, token.length), tail | (uint64_t)(token.length + 1)
                                                                            << 56};
}

static inline cache_entry *set_of(const fs_tagger_worker *w, cache_key key) {
    uint64_t hash = (key.head * 0x9E3779B97F4A7C15u + key.tail) * 0xBF58476D1CE4E5B9u;
    return w->entries + ((hash >> 32) * w->n_sets >> 32) * WAYS;
}

/* The row may be yet to fold. NULL means that memory ran out. */
static inline const float *find_row(fs_tagger_worker *w, fs_typed_token token) {
    if (token.length > LONGEST_CACHED) return add_passing_token(w, token);
    cache_key key = key_of(token);
    cache_entry *set = set_of(w, key);
    unsigned matches = 0; /* a branch for each way would be mispredicted */
    for (int way = 0; way < WAYS; way++)
        matches |= (unsigned)!((set[way].key.head ^ key.head) | (set[way].key.tail ^ key.tail))
                   << way;
    if (matches) {
        cache_entry *entry = set + __builtin_ctz(matches);
        entry->last_run = w->run;
        entry->uses += entry->uses < MAX_USES;
        return entry->row;
    }
    cache_entry *entry = make_room(w, set);
    if (!entry) return add_passing_token(w, token);
    if (!entry->row) {
        entry->row = w->unused_row;
        w->unused_row += w->row_length;
    }
    *entry = (cache_entry){key, entry->row, w->run, 1};
    return add_new_token(w, token, entry->row);
}

static bool tag_run(fs_tagger_worker *w, const fs_typed_token *tokens, int n_tokens,
                    int32_t *tags) {
    const fs_tagger *tagger = w->tagger;
    fs_window_token *line = w->line + tagger->network.window;
    w->run++;
    w->n_new = w->n_passing = 0;
    w->n_word_bytes = 0;
    for (int i = 0; i < n_tokens; i++) {
        const cache_entry *set = set_of(w, key_of(tokens[i]));
        __builtin_prefetch(set);
        __builtin_prefetch(set + WAYS - 1);
    }
    for (int i = -tokens[0].before; i < n_tokens + tokens[n_tokens - 1].after; i++) {
        line[i] = (fs_window_token){find_row(w, tokens[i]), tokens[i].before, tokens[i].after};
        if (!line[i].row) return false;
    }
    look_up_new_words(w);
    tagger->kernels->fold_tokens(&tagger->network, w->workspace, w->new_tokens, w->n_new);
    tagger->kernels->choose_tags(&tagger->network, w->workspace, line, n_tokens, tags);
    return true;
}

bool fs_tag_sentences(fs_tagger_worker *w, fs_sentences *sentences) {
    int64_t n_tokens = sentences->n_tokens;
    sentences->tags = fs_reserve(&sentences->tag_memory, (size_t)n_tokens * sizeof(int32_t));
    if (!sentences->tags) return false;
    w->text_memory = &sentences->text_memory;
    for (int64_t first = 0; first < n_tokens; first += w->run_length) {
        int length = (int)smaller(w->run_length, n_tokens - first);
        if (!tag_run(w, sentences->tokens + first, length, sentences->tags + first)) return false;
    }
    return true;
}
