#include "loops.h"

/* The ids whose rows a type sums, after its word's. Drops the unknown ones, whose row is zeros. */
static fs_ids ngrams_of(const fs_block *block, fs_meanings *meanings, int32_t type) {
    fs_meaning meaning = meanings->each[type];
    if (meaning.word != -1) return (fs_ids){0};
    if (block->features.kind == FS_FASTTEXT) {
        const fs_listed_subwords *subwords =
            (const fs_listed_subwords *)(meanings->parts + meaning.detail);
        return (fs_ids){subwords->ids, subwords->n_ids};
    }
    if (block->features.kind != FS_CHAR_NGRAMS) return (fs_ids){0};
    const int32_t *ids = meanings->parts + meaning.detail + 1;
    return (fs_ids){ids, ids[-1]};
}

static void prefetch_rows(const fs_block *block, fs_meanings *meanings, int32_t type) {
    int32_t word = meanings->each[type].word;
    if (word >= 0) fs_prefetch_row(&block->rows, word);
    if (word >= 0 && block->features.scopes)
        fs_prefetch_row(&block->rows, word + block->features.words.n_words);
    fs_ids ngrams = ngrams_of(block, meanings, type);
    for (int64_t i = 0; i < ngrams.n && i < 256; i++) fs_prefetch_row(&block->rows, ngrams.ids[i]);
}

static void fill_columns(const fs_loops *loops, const fs_block_fields *fields,
                         fs_summarizer *summarizer, int32_t type, fs_summary *summary) {
    const fs_block *block = fields->block;
    fs_meaning meaning = summarizer->meanings.each[type];
    float *columns = FS_FIELD(float, summary, fields->columns);
    fs_ids ids = ngrams_of(block, &summarizer->meanings, type);
    if (meaning.word >= 0 || block->features.kind == FS_WORDS) ids = (fs_ids){&meaning.word, 1};
    fs_sum sum = {columns, summarizer->totals.data, block->rows.width, 0};
    fs_add_rows(loops, &sum, &block->rows, ids);
    fs_finish_sum(&sum);

    if (block->features.scopes) {
        int32_t negated = meaning.word < 0 ? -1 : meaning.word + block->features.words.n_words;
        loops->add_rows(columns + fields->n_columns, &block->rows, &negated, 1);
        *FS_FIELD(int32_t, summary, fields->detail) = meaning.detail;
    } else if (block->features.kind == FS_FASTTEXT) {
        const fs_listed_subwords *subwords = (void *)(summarizer->meanings.parts + meaning.detail);
        columns[block->rows.width] = (float)(ids.n + (meaning.word >= 0) * subwords->n_summed);
        *FS_FIELD(fs_fasttext_word, summary, fields->detail) =
            (fs_fasttext_word){subwords->hash, meaning.word};
    }
}

static bool summarize_block(const fs_loops *loops, const fs_table_fields *table,
                            const fs_block_fields *fields, fs_summarizer *summarizer,
                            fs_summary *const *summaries) {
    enum { TYPES_AHEAD = 4 };
    fs_block *block = fields->block;
    fs_meanings *meanings = &summarizer->meanings;
    int32_t n_types = summarizer->types.n_types;
    if (!fs_find_meanings(&block->features, &summarizer->types, meanings) ||
        !fs_reserve(&summarizer->totals, (size_t)fields->n_columns * sizeof(double)))
        return false;
    for (int32_t i = -TYPES_AHEAD; i < n_types; i++) {
        if (fields->n_columns && i + TYPES_AHEAD < n_types)
            prefetch_rows(block, meanings, i + TYPES_AHEAD);
        if (i < 0) continue;
        if (block->pooling == FS_WINDOW)
            *FS_FIELD(int32_t, summaries[i], fields->detail) = meanings->each[i].word;
        else
            fill_columns(loops, fields, summarizer, i, summaries[i]);
        if (!table->table->prior) continue;
        fs_word_evidence *evidence = FS_FIELD(fs_word_evidence, summaries[i], table->evidence);
        *FS_FIELD(float, summaries[i], fields->n_known) =
            (float)(fs_how_known(&block->features, meanings, i) * evidence->size);
        if (fields == table->blocks && meanings->each[i].word < 0)
            evidence->n_unknown_quarters = evidence->n_quarters;
    }
    return true;
}

bool fs_summarize(const fs_layout *layout, fs_summarizer *summarizer,
                  fs_summary *const *summaries) {
    fs_types *types = &summarizer->types;
    types->looked_up_in = NULL;
    for (int32_t i = 0; i < types->n_types; i++) {
        memset(summaries[i], 0, layout->size);
        summaries[i]->hash = types->hashes[i];
    }
    for (const fs_table_fields *t = layout->tables; t < layout->tables + layout->n_tables; t++) {
        for (int32_t i = 0; t->table->prior && i < types->n_types; i++) {
            int size =
                fs_evidence_size(fs_bytes_of(types, i), types->each[i].length, t->table->rule);
            *FS_FIELD(fs_word_evidence, summaries[i], t->evidence) = (fs_word_evidence){
                (uint8_t)size, size < FS_WHOLE_WORD ? (uint8_t)size : FS_WHOLE_WORD, 0};
        }
        for (int i = 0; i < t->table->n_blocks; i++)
            if (!summarize_block(layout->loops, t, t->blocks + i, summarizer, summaries))
                return false;
    }
    return true;
}
