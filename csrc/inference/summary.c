#include "../text/char_ngrams.h"
#include "loops.h"

/* What is filled in, for one block. */
typedef struct {
    const fs_loops *loops;
    const fs_block_fields *fields;
    const fs_table_fields *table;
    fs_summarizer *summarizer;
    fs_summary *const *summaries;
} job;

static inline fs_sum empty_sum(job j, int32_t type) {
    float *columns = FS_FIELD(float, j.summaries[type], j.fields->columns);
    return (fs_sum){columns, j.summarizer->totals.data, j.fields->block->rows.width, 0};
}

static inline void set_known_share(job j, int32_t type, double share) {
    int size = FS_FIELD(fs_word_evidence, j.summaries[type], j.table->evidence)->size;
    *FS_FIELD(float, j.summaries[type], j.fields->n_known) = (float)(share * size);
}

/* Each word's row, and after it any negated one. Row 0 is zeros, except for FS_WORDS. */
static void copy_word_rows(job j, const fs_meaning *meanings) {
    const fs_block *block = j.fields->block;
    const fs_row_places rows = fs_row_places_from(&block->rows, 0);
    const int32_t n_types = j.summarizer->types.n_types, n_words = block->features.words.n_words;
    const int n_forms = block->features.scopes ? 2 : 1;
    for (int form = 0; form < n_forms; form++)
        for (int32_t i = 0; i < n_types; i++)
            __builtin_prefetch(
                fs_row_at(rows, meanings[i].word < 0 ? -1 : meanings[i].word + form * n_words));
    for (int form = 0; form < n_forms; form++) {
        for (int32_t i = 0; i < n_types; i++) {
            if (meanings[i].word < 0 && block->features.kind != FS_WORDS) continue;
            const void *row =
                fs_row_at(rows, meanings[i].word < 0 ? -1 : meanings[i].word + form * n_words);
            float *columns = FS_FIELD(float, j.summaries[i], j.fields->columns);
            j.loops->add_rows(columns + form * j.fields->n_columns, &block->rows, &row, 1);
        }
    }
}

/* The n-grams of several unknown words are looked up together, so that their cache misses overlap.
 * A batch may end inside a word. */
enum { KEYS_A_BATCH = 512, WORDS_A_BATCH = 64 };

typedef struct {
    uint64_t keys[KEYS_A_BATCH + FS_NGRAMS_AT_ONCE];
    struct {
        int32_t type;
        int end; /* among the keys */
        bool is_whole;
    } words[WORDS_A_BATCH];
    int n_words;
    int n_keys;
    fs_sum sum;       /* of a word that the last batch ended in */
    int64_t n_ngrams; /* likewise */
} ngram_batch;

static void add_batch(job j, ngram_batch *batch) {
    const fs_block *block = j.fields->block;
    const void *rows[KEYS_A_BATCH + FS_NGRAMS_AT_ONCE];
    int32_t n_before[KEYS_A_BATCH + FS_NGRAMS_AT_ONCE + 1];
    fs_find_key_rows(&block->key_rows, batch->keys, batch->n_keys, rows, n_before);
    for (int i = 0, start = 0; i < batch->n_words; start = batch->words[i++].end) {
        int32_t type = batch->words[i].type, end = batch->words[i].end;
        if (!batch->n_ngrams) batch->sum = empty_sum(j, type);
        fs_add_rows(j.loops, &batch->sum, &block->rows, rows + n_before[start],
                    n_before[end] - n_before[start]);
        batch->n_ngrams += end - start;
        if (!batch->words[i].is_whole) continue;
        fs_finish_sum(&batch->sum);
        set_known_share(j, type, fs_known_by_ngrams(batch->sum.n_rows, batch->n_ngrams));
        batch->n_ngrams = 0;
    }
    batch->n_words = batch->n_keys = 0;
}

static void sum_char_ngrams(job j) {
    const fs_types *types = &j.summarizer->types;
    ngram_batch batch;
    batch.n_words = batch.n_keys = batch.n_ngrams = 0;
    for (int32_t i = 0; i < types->n_types; i++) {
        if (types->each[i].word >= 0) continue;
        fs_ngram_reader word = fs_read_ngrams(fs_bytes_of(types, i), types->each[i].length);
        do {
            batch.n_keys = (int)(fs_next_ngram_keys(&word, batch.keys + batch.n_keys) - batch.keys);
            batch.words[batch.n_words].type = i, batch.words[batch.n_words].end = batch.n_keys;
            batch.words[batch.n_words++].is_whole = word.next == word.end;
            if (batch.n_keys >= KEYS_A_BATCH || batch.n_words == WORDS_A_BATCH)
                add_batch(j, &batch);
        } while (word.next < word.end);
    }
    if (batch.n_words) add_batch(j, &batch);
}

static void sum_fasttext_subwords(job j) {
    enum { AT_ONCE = 256 };
    const fs_block *block = j.fields->block;
    const fs_meanings *meanings = &j.summarizer->meanings;
    const fs_row_places places = fs_row_places_from(&block->rows, 0);
    for (int32_t i = 0; i < j.summarizer->types.n_types; i++) {
        fs_meaning meaning = meanings->each[i];
        const fs_listed_subwords *subwords = (const void *)(meanings->parts + meaning.detail);
        int32_t n_ids = meaning.word == -1 ? subwords->n_ids : 0;
        fs_sum sum = empty_sum(j, i);
        for (int32_t first = 0; first < n_ids; first += AT_ONCE) {
            const void *rows[AT_ONCE];
            int n = n_ids - first < AT_ONCE ? n_ids - first : AT_ONCE;
            for (int k = 0; k < n; k++) rows[k] = fs_row_at(places, subwords->ids[first + k]);
            fs_prefetch_all(rows, n, 0);
            fs_add_rows(j.loops, &sum, &block->rows, rows, n);
        }
        fs_finish_sum(&sum);
        sum.recent[sum.width] = (float)(meaning.word >= 0 ? 1 + subwords->n_summed : n_ids);
        *FS_FIELD(fs_fasttext_word, j.summaries[i], j.fields->detail) =
            (fs_fasttext_word){subwords->hash, meaning.word};
    }
}

static bool summarize_block(job j) {
    fs_block *block = j.fields->block;
    fs_types *types = &j.summarizer->types;
    fs_meanings *meanings = &j.summarizer->meanings;
    if (!fs_find_meanings(&block->features, types, meanings) ||
        !fs_reserve(&j.summarizer->totals, (size_t)j.fields->n_columns * sizeof(double)))
        return false;
    bool is_window = block->pooling == FS_WINDOW, is_first = j.fields == j.table->blocks;
    for (int32_t i = 0; i < types->n_types; i++) {
        fs_meaning meaning = meanings->each[i];
        fs_word_evidence *evidence = FS_FIELD(fs_word_evidence, j.summaries[i], j.table->evidence);
        if (is_first) {
            evidence->known_size = meaning.word < 0 ? 0 : evidence->size;
            evidence->n_unknown_quarters = meaning.word < 0 ? evidence->n_quarters : 0;
        }
        set_known_share(j, i, meaning.word >= 0);
        if (is_window || block->features.scopes)
            *FS_FIELD(int32_t, j.summaries[i], j.fields->detail) =
                is_window ? meaning.word : meaning.detail;
    }
    if (!is_window) copy_word_rows(j, meanings->each);
    if (block->features.kind == FS_CHAR_NGRAMS) sum_char_ngrams(j);
    if (block->features.kind == FS_FASTTEXT) sum_fasttext_subwords(j);
    return true;
}

bool fs_summarize(const fs_layout *layout, fs_summarizer *summarizer,
                  fs_summary *const *summaries) {
    fs_types *types = &summarizer->types;
    types->looked_up_in = NULL;
    for (int32_t i = 0; i < types->n_types; i++) {
        memset(summaries[i], 0, layout->size);
        if (layout->hash) *FS_FIELD(uint64_t, summaries[i], layout->hash) = types->hashes[i];
    }
    for (const fs_table_fields *t = layout->tables; t < layout->tables + layout->n_tables; t++) {
        for (int32_t i = 0; t->table->prior && i < types->n_types; i++) {
            int size =
                fs_evidence_size(fs_bytes_of(types, i), types->each[i].length, t->table->rule);
            *FS_FIELD(fs_word_evidence, summaries[i], t->evidence) = (fs_word_evidence){
                .size = (uint16_t)size,
                .n_quarters = size < FS_WHOLE_WORD ? (uint16_t)size : FS_WHOLE_WORD};
        }
        for (int i = 0; i < t->table->n_blocks; i++)
            if (!summarize_block((job){layout->loops, t->blocks + i, t, summarizer, summaries}))
                return false;
    }
    return true;
}
