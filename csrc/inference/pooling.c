#include "pooling.h"

#include <math.h>

enum { ROWS_AT_ONCE = 256 };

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
    free(pool->rows.data);
    free(pool->word_hashes.data);
}

/* Terms. */

static bool find_terms(fs_pool *pool, const fs_distinct *distinct, int n_pieces) {
    const fs_block *block = pool->fields->block;
    size_t n_keys = (size_t)distinct->ends[n_pieces].keys;
    const void **rows = fs_reserve(&pool->rows, (n_keys + 1) * (sizeof *rows + sizeof(int32_t)));
    if (!rows) return false;
    int32_t *n_before = (int32_t *)(rows + n_keys);
    fs_find_key_rows(&block->key_rows, distinct->keys, (int64_t)n_keys, rows, n_before);
    for (int i = 0; i < n_pieces; i++) {
        const fs_distinct_ends *ends = distinct->ends + i;
        int64_t end = block->features.reads_surface ? ends[1].keys : ends[1].pairs;
        pool->spans[i] = (fs_span){n_before[ends[0].keys], n_before[end]};
    }
    return true;
}

/* fastText. */

/* Lists the rows of the n-grams that end in each of `n` words, whose hashes follow those of the
 * `n_before` last ones. */
static inline const void **list_word_ngrams(fs_block *block, const int32_t *hashes, ptrdiff_t n,
                                            ptrdiff_t n_before, const void **rows) {
    const fs_fasttext_rules rules = block->features.fasttext;
    const fs_row_places places = fs_row_places_from(&block->rows, 0);
    if (rules.word_ngrams == 2 && !block->features.keys.n_keys) { /* as most models are */
        const fs_row_places buckets =
            fs_row_places_from(&block->rows, block->features.words.n_words);
        for (ptrdiff_t i = !n_before; i < n; i++) {
            uint64_t hash = fs_longer_ngram(fs_longer_ngram(0, hashes[i - 1]), hashes[i]);
            __builtin_prefetch(*rows++ = fs_row_at(buckets, fs_bucket(&rules, hash)));
        }
        return rows;
    }
    for (ptrdiff_t last = 0; last < n; last++) {
        uint64_t hash = fs_longer_ngram(0, hashes[last]), weight = 1;
        for (ptrdiff_t first = last - 1; first >= -n_before && last - first < rules.word_ngrams;
             first--) {
            weight = fs_longer_ngram(weight, 0);
            hash += weight * fs_longer_ngram(0, hashes[first]);
            int32_t id = fs_bucket_id(&block->features, fs_bucket(&rules, hash));
            __builtin_prefetch(*rows = fs_row_at(places, id));
            rows += id >= 0;
        }
    }
    return rows;
}

static bool find_word_ngrams(fs_pool *pool, const fs_reader *reader) {
    fs_block *block = pool->fields->block;
    const fs_fasttext_rules *rules = &block->features.fasttext;
    const ptrdiff_t word_field = pool->fields->detail;
    size_t n_words = (size_t)(reader->pieces[reader->n_pieces - 1].end + reader->n_pieces);
    const void **rows =
        fs_reserve(&pool->rows, n_words * (size_t)(rules->word_ngrams + 1) * sizeof *rows);
    int32_t *hashes = fs_reserve(&pool->word_hashes, (FS_MAX_NGRAM + n_words) * sizeof *hashes);
    if (!rows || !hashes) return false;
    const void **out = rows;
    for (int i = 0; i < reader->n_pieces; i++) {
        fs_piece piece = reader->pieces[i];
        int32_t *first = hashes + pool->n_carried, *hash = first;
        ptrdiff_t at = piece.start;
        for (ptrdiff_t end = pool->has_ended ? at : piece.end; at < end; at++) {
            fs_fasttext_word word =
                *FS_FIELD(const fs_fasttext_word, reader->tokens[at], word_field);
            if (word.word == FS_LAST_TOKEN) break;
            *hash = word.hash;
            hash += word.word != FS_LABEL;
        }
        pool->has_ended = (pool->has_ended || at < piece.end) && !piece.ends_text;
        pool->token_ends[i] = (int)at;
        if (piece.ends_text) *hash++ = rules->end_hash;
        pool->spans[i].start = out - rows;
        out = list_word_ngrams(block, first, hash - first, pool->n_carried, out);
        if (piece.ends_text && rules->end_of_line >= 0)
            *out++ = fs_row_at(fs_row_places_from(&block->rows, 0), rules->end_of_line);
        pool->spans[i].end = out - rows;
        pool->n_carried = piece.ends_text                ? 0
                          : hash - hashes < FS_MAX_NGRAM ? hash - hashes
                                                         : FS_MAX_NGRAM;
        if (pool->n_carried)
            memmove(hashes, hash - pool->n_carried, (size_t)pool->n_carried * sizeof *hash);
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
    const void **rows = fs_reserve(&pool->rows, (2 + n_rows + FS_ROWS_AHEAD) * sizeof *rows);
    if (!rows) return false;
    const void **out = rows;
    *out++ = pool->last_rows[0], *out++ = pool->last_rows[1];
    for (int i = 0; i < reader->n_pieces; i++) {
        fs_piece piece = reader->pieces[i];
        pool->spans[i].start = out - rows - 2;
        for (ptrdiff_t at = piece.start; at < piece.end; at++)
            *out++ = first_word + *FS_FIELD(const int32_t, reader->tokens[at], detail) * row_bytes;
        if (piece.ends_text) *out++ = pool->zeros;
        pool->spans[i].end = out - rows - 2;
    }
    pool->last_rows[0] = out[-2], pool->last_rows[1] = out[-1];
    for (int i = 0; i < FS_ROWS_AHEAD; i++) out[i] = pool->zeros;
    return true;
}

static void pool_windows(fs_pool *pool, const fs_loops *loops, int piece) {
    const void *const *rows = pool->rows.data;
    int64_t start = pool->spans[piece].start, end = pool->spans[piece].end;
    start += start < end && rows[start + 1] == pool->zeros; /* no window is around that one */
    loops->pool_windows(&pool->fields->block->rows, rows + start, end - start,
                        pool->of_tokens.recent, pool->of_tokens.earlier);
}

/* Words. */

static void add_with_negation(fs_pool *pool, const fs_loops *loops, const void *const *tokens,
                              ptrdiff_t n_tokens) {
    const ptrdiff_t role_field = pool->fields->detail, to_negated = 4 * pool->fields->n_columns;
    const void *forms[ROWS_AT_ONCE];
    for (; n_tokens > 0; n_tokens -= ROWS_AT_ONCE, tokens += ROWS_AT_ONCE) {
        ptrdiff_t n = n_tokens < ROWS_AT_ONCE ? n_tokens : ROWS_AT_ONCE;
        int32_t n_negated = pool->n_negated;
        for (ptrdiff_t i = 0; i < n; i++) {
            if (!n_negated) /* as is usual */
                while (i < n - 1 && *FS_FIELD(const int32_t, forms[i] = tokens[i], role_field) <= 0)
                    i++;
            int32_t role = *FS_FIELD(const int32_t, tokens[i], role_field);
            int32_t is_negated = (role & -n_negated) >> 31;
            forms[i] = (const char *)tokens[i] + (to_negated & is_negated);
            n_negated = ((n_negated - 1) & is_negated) | (role > 0 ? role : 0);
        }
        pool->n_negated = n_negated;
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
        const void *const *rows = pool->rows.data;
        fs_span span = pool->spans[i];
        fs_add_rows(loops, &pool->of_ngrams, &block->rows, rows + span.start,
                    span.end - span.start);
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
        float square = of_words[width - 1] + of_ngrams[width - 1];
        float factor = square > 0 ? 1 / sqrtf(square) : 0;
        for (int j = 0; j < width; j++)
            pooled[j] += factor * (of_words[j] + of_ngrams[j]), of_ngrams[j] = 0;
    } else if (block->features.kind == FS_FASTTEXT) {
        for (int j = 0; j < width; j++) pooled[j] += of_ngrams[j], of_ngrams[j] = 0;
        n_rows = pooled[width] + (double)pool->of_ngrams.n_rows;
    }
    if (block->pooling == FS_MEAN && n_rows > 0) scale = 1 / n_rows;
    if (pool->fields->passes_on)
        memcpy(pool[1].of_tokens.recent, pooled, (size_t)width * sizeof *pooled);
    else
        loops->add_logits(block, pooled, scale, n_classes, logits);
    memset(pooled, 0, (size_t)(block->n_pooled + 1) * sizeof *pooled);
    pool->n_tokens = pool->of_tokens.n_rows = pool->of_ngrams.n_rows = pool->n_negated = 0;
}
