#include "pooling.h"

#include <math.h>

enum { KEYS_AHEAD = 16, ROWS_AT_ONCE = 256 };

bool fs_make_pool(fs_pool *pool, const fs_block_fields *fields) {
    const fs_matrix *rows = &fields->block->rows;
    size_t n = (size_t)rows->width + 1;
    double *doubles = pool->memory = calloc(n, 2 * (sizeof(double) + sizeof(float)));
    if (!doubles) return false;
    float *floats = (float *)(doubles + 2 * n);
    pool->fields = fields;
    pool->of_tokens = (fs_sum){floats, doubles, fields->n_columns, 0};
    pool->of_ngrams = (fs_sum){floats + n, doubles + n, rows->width, 0};
    pool->zeros = pool->last_rows[0] = pool->last_rows[1] =
        doubles + n; /* a window has no n-grams */
    return true;
}

void fs_free_pool(fs_pool *pool) {
    free(pool->memory);
    free(pool->list.data);
}

/* Terms. */

static bool find_terms(fs_pool *pool, const fs_distinct *distinct, int n_pieces) {
    fs_block *block = pool->fields->block;
    fs_features features = block->features; /* a copy, which no store can change */
    const fs_matrix rows = block->rows;
    const uint64_t *keys = distinct->keys;
    int64_t n_keys = distinct->ends[n_pieces].keys, n_found = 0;
    int32_t *ids = fs_reserve(&pool->list, (size_t)n_keys * sizeof *ids);
    if (!ids) return false;
    for (int64_t i = 0; i < n_keys && i < KEYS_AHEAD; i++) fs_prefetch_key(&features.keys, keys[i]);
    for (int piece = 0; piece < n_pieces; piece++) {
        const fs_distinct_ends *ends = distinct->ends + piece;
        int64_t end = features.reads_surface ? ends[1].keys : ends[1].pairs;
        for (int64_t i = ends[0].keys; i < end; i++) {
            if (i + KEYS_AHEAD < n_keys) fs_prefetch_key(&features.keys, keys[i + KEYS_AHEAD]);
            int32_t id = fs_key_id(&features.keys, keys[i]);
            ids[n_found] = id + features.words.n_words;
            n_found += id >= 0;
        }
        pool->starts[piece + 1] = n_found;
    }
    for (int64_t i = 0; i < n_found; i++) fs_prefetch_row(&rows, ids[i]);
    return true;
}

/* fastText. */

/* Adds the ids of the n-grams that end in one more word. */
static inline int32_t *add_word_ngrams(fs_pool *pool, int32_t word_hash, int32_t *ids) {
    fs_block *block = pool->fields->block;
    const fs_fasttext_rules *rules = &block->features.fasttext;
    for (int i = pool->n_open; i > 0; i--) {
        uint64_t hash = pool->open_ngrams[i] = fs_longer_ngram(pool->open_ngrams[i - 1], word_hash);
        *ids = fs_bucket_id(&block->features, fs_bucket(rules, hash));
        fs_prefetch_row(&block->rows, *ids);
        ids += *ids >= 0;
    }
    pool->open_ngrams[0] = fs_longer_ngram(0, word_hash);
    pool->n_open += pool->n_open < rules->word_ngrams - 1;
    return ids;
}

static bool find_word_ngrams(fs_pool *pool, const fs_reader *reader) {
    const fs_fasttext_rules *rules = &pool->fields->block->features.fasttext;
    size_t n_words = (size_t)(reader->pieces[reader->n_pieces - 1].end + reader->n_pieces);
    int32_t *ids =
        fs_reserve(&pool->list, n_words * (size_t)(rules->word_ngrams + 1) * sizeof *ids);
    if (!ids) return false;
    int32_t *out = ids;
    for (int i = 0; i < reader->n_pieces; i++) {
        fs_piece piece = reader->pieces[i];
        int at = piece.start;
        for (; at < piece.end && !pool->has_ended; at++) {
            fs_fasttext_word word =
                *FS_FIELD(const fs_fasttext_word, reader->tokens[at], pool->fields->detail);
            pool->has_ended = word.word == FS_LAST_TOKEN;
            if (word.word >= -1) out = add_word_ngrams(pool, word.hash, out);
        }
        pool->token_ends[i] = at;
        if (piece.ends_text) {
            out = add_word_ngrams(pool, rules->end_hash, out);
            if (rules->end_of_line >= 0) *out++ = rules->end_of_line;
            pool->n_open = 0, pool->has_ended = false;
        }
        pool->starts[i + 1] = out - ids;
    }
    return true;
}

/* Windows. The list has the last two rows of the run before, and then a row for each token, with
 * one of zeros after each text. */

static bool find_window_rows(fs_pool *pool, const fs_reader *reader) {
    const fs_matrix *matrix = &pool->fields->block->rows;
    const ptrdiff_t row_bytes = fs_row_bytes(matrix), detail = pool->fields->detail;
    const char *first_word = (const char *)matrix->values + row_bytes;
    size_t n_rows = (size_t)(reader->pieces[reader->n_pieces - 1].end + reader->n_pieces);
    const void **rows = fs_reserve(&pool->list, (2 + n_rows + FS_ROWS_AHEAD) * sizeof *rows);
    if (!rows) return false;
    const void **out = rows;
    *out++ = pool->last_rows[0], *out++ = pool->last_rows[1];
    for (int i = 0; i < reader->n_pieces; i++) {
        fs_piece piece = reader->pieces[i];
        for (int at = piece.start; at < piece.end; at++)
            *out++ = first_word + *FS_FIELD(const int32_t, reader->tokens[at], detail) * row_bytes;
        if (piece.ends_text) *out++ = pool->zeros;
        pool->starts[i + 1] = out - rows - 2;
    }
    pool->last_rows[0] = out[-2], pool->last_rows[1] = out[-1];
    for (int i = 0; i < FS_ROWS_AHEAD; i++) out[i] = pool->zeros;
    return true;
}

static void pool_windows(fs_pool *pool, const fs_loops *loops, int piece) {
    const void *const *rows = pool->list.data;
    int64_t start = pool->starts[piece], end = pool->starts[piece + 1];
    start += start < end && rows[start + 1] == pool->zeros; /* no window is around that one */
    loops->pool_windows(&pool->fields->block->rows, rows + start, end - start,
                        pool->of_tokens.recent, pool->of_tokens.earlier);
}

/* Words. */

static void add_with_negation(fs_pool *pool, const fs_loops *loops, const void *const *tokens,
                              int n_tokens) {
    const ptrdiff_t detail = pool->fields->detail, to_negated = 4 * pool->fields->n_columns;
    const void *forms[ROWS_AT_ONCE];
    for (int first = 0; first < n_tokens; first += ROWS_AT_ONCE) {
        int n = n_tokens - first < ROWS_AT_ONCE ? n_tokens - first : ROWS_AT_ONCE;
        int32_t last_negated = pool->n_negated - 1;
        for (int i = 0; i < n; i++) { /* masks, since no branch here could be foreseen */
            int32_t role = *FS_FIELD(const int32_t, tokens[first + i], detail);
            int32_t is_negated = (role & ~(last_negated - i)) >> 31;
            forms[i] = (const char *)tokens[first + i] + (to_negated & is_negated);
            last_negated = role < 0 ? last_negated : i + role;
        }
        pool->n_negated = last_negated < n ? 0 : last_negated + 1 - n;
        fs_add_columns(loops, &pool->of_tokens, forms, pool->fields->columns, n);
    }
}

bool fs_prepare_pool(fs_pool *pool, const fs_reader *reader, const fs_distinct *distinct) {
    const fs_block *block = pool->fields->block;
    if (block->pooling == FS_WINDOW) return find_window_rows(pool, reader);
    if (block->features.kind == FS_TERMS) return find_terms(pool, distinct, reader->n_pieces);
    return block->features.kind != FS_FASTTEXT || find_word_ngrams(pool, reader);
}

void fs_pool_piece(fs_pool *pool, const fs_reader *reader, int i) {
    const fs_block *block = pool->fields->block;
    const fs_loops *loops = reader->loops;
    fs_piece piece = reader->pieces[i];
    const void *const *tokens = reader->tokens + piece.start;
    pool->n_tokens += piece.end - piece.start;
    if (block->pooling == FS_WINDOW) {
        pool_windows(pool, loops, i);
    } else if (block->features.scopes) {
        add_with_negation(pool, loops, tokens, piece.end - piece.start);
    } else if (block->pooling != FS_UNIT_LENGTH) {
        int end = block->features.kind == FS_FASTTEXT ? pool->token_ends[i] : piece.end;
        fs_add_columns(loops, &pool->of_tokens, tokens, pool->fields->columns, end - piece.start);
    }
    if (block->features.kind == FS_TERMS || block->features.kind == FS_FASTTEXT) {
        const int32_t *ids = (const int32_t *)pool->list.data + pool->starts[i];
        fs_add_rows(loops, &pool->of_ngrams, &block->rows,
                    (fs_ids){ids, pool->starts[i + 1] - pool->starts[i]});
    }
}

void fs_finish_pool(fs_pool *pool, const fs_loops *loops, const float *of_words, int n_classes,
                    double *logits) {
    const fs_block *block = pool->fields->block;
    const int width = block->rows.width;
    float *restrict pooled = pool->of_tokens.recent, *restrict of_ngrams = pool->of_ngrams.recent;
    double scale = 1, n_rows = (double)pool->n_tokens;
    fs_finish_sum(&pool->of_tokens);
    fs_finish_sum(&pool->of_ngrams);
    if (block->pooling == FS_WINDOW) {
        double *sums = pool->of_tokens.earlier, share = n_rows > 0 ? 1 / n_rows : 0;
        for (int j = 0; j < width / 3; j++) pooled[width / 3 + j] = (float)(sums[j] * share);
        memset(sums, 0, (size_t)(width / 3) * sizeof *sums);
    } else if (block->pooling == FS_UNIT_LENGTH) {
        for (int j = 0; j < width; j++) pooled[j] = of_words[j] + of_ngrams[j], of_ngrams[j] = 0;
        scale = pooled[width - 1] > 0 ? 1 / sqrt(pooled[width - 1]) : 0;
    } else if (block->features.kind == FS_FASTTEXT) {
        for (int j = 0; j < width; j++) pooled[j] += of_ngrams[j], of_ngrams[j] = 0;
        n_rows = pooled[width] + (double)pool->of_ngrams.n_rows;
    }
    if (block->pooling == FS_MEAN && n_rows > 0) scale = 1 / n_rows;
    loops->add_logits(block, pooled, scale, n_classes, logits);
    memset(pooled, 0, (size_t)(block->n_pooled + 1) * sizeof *pooled);
    pool->n_tokens = pool->of_tokens.n_rows = pool->of_ngrams.n_rows = pool->n_negated = 0;
}
