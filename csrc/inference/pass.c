#include "pass.h"

#include "pooling.h"

/* How much of the text so far one table knows. */
typedef struct {
    bool is_sure;
    double n_bytes;
    int64_t n_quarters;
    int64_t n_unknown_quarters;
} text_evidence;

struct fs_scratch {
    fs_reader reader;
    fs_distinct distinct;
    fs_sum of_words;         /* the distinct ones */
    fs_pool *pools;          /* for each block */
    double *n_known;         /* likewise */
    text_evidence *evidence; /* for each table */
};

fs_scratch *fs_make_scratch(const fs_layout *layout) {
    fs_scratch *scratch = calloc(1, sizeof *scratch);
    if (!scratch) return NULL;
    size_t n_columns = (size_t)layout->n_distinct_columns + 1;
    scratch->reader.layout = layout, scratch->reader.loops = layout->loops;
    scratch->of_words = (fs_sum){calloc(n_columns, sizeof(float)),
                                 calloc(n_columns, sizeof(double)), layout->n_distinct_columns, 0};
    scratch->pools = calloc((size_t)layout->n_blocks, sizeof *scratch->pools);
    scratch->n_known = calloc((size_t)layout->n_blocks, sizeof *scratch->n_known);
    scratch->evidence = calloc((size_t)layout->n_tables, sizeof *scratch->evidence);
    bool is_whole = scratch->of_words.recent && scratch->of_words.earlier && scratch->pools &&
                    scratch->n_known && scratch->evidence;
    for (int i = 0; is_whole && i < layout->n_blocks; i++)
        is_whole = fs_make_pool(scratch->pools + i, layout->blocks + i);
    if (is_whole) return scratch;
    fs_free_scratch(scratch);
    return NULL;
}

void fs_free_scratch(fs_scratch *scratch) {
    if (!scratch) return;
    for (int i = 0; scratch->pools && i < scratch->reader.layout->n_blocks; i++)
        fs_free_pool(scratch->pools + i);
    fs_free_reader(&scratch->reader);
    fs_free_distinct(&scratch->distinct);
    free(scratch->of_words.recent);
    free(scratch->of_words.earlier);
    free(scratch->pools);
    free(scratch->n_known);
    free(scratch->evidence);
    free(scratch);
}

size_t fs_scratch_bytes(const fs_scratch *scratch) {
    const fs_reader *reader = &scratch->reader;
    return reader->spelt.capacity + reader->uncached.capacity +
           reader->summarizer.meanings.part_memory.capacity +
           scratch->distinct.seen.memory.capacity;
}

static void weigh_piece(const fs_table_fields *fields, const void *const *tokens,
                        ptrdiff_t n_tokens, bool ends_text, text_evidence *evidence,
                        double *n_known) {
    const fs_table *table = fields->table;
    if (evidence->is_sure && !table->rule.brevity_cost && !table->rule.unknown_cost) return;
    fs_word_evidence sum = {.all = 0};
    for (ptrdiff_t i = 0; i < n_tokens; i++)
        sum.all += FS_FIELD(const fs_word_evidence, tokens[i], fields->evidence)->all;
    evidence->n_quarters += sum.n_quarters, evidence->n_unknown_quarters += sum.n_unknown_quarters;
    double n_before = evidence->n_bytes;
    evidence->n_bytes += sum.size;
    /* Most texts are settled by the first block's words, in any order. */
    double least_known = n_known[0] + sum.known_size;
    evidence->is_sure |= ends_text && least_known > 0 && 2 * least_known >= evidence->n_bytes;
    for (int j = 0; j < table->n_blocks && !evidence->is_sure; j++) {
        double n_bytes = n_before;
        for (ptrdiff_t i = 0; i < n_tokens && !evidence->is_sure; i++) {
            n_bytes += FS_FIELD(const fs_word_evidence, tokens[i], fields->evidence)->size;
            n_known[j] += *FS_FIELD(const float, tokens[i], fields->blocks[j].n_known);
            evidence->is_sure = fs_is_sure(n_known[j], n_bytes, table->rule);
        }
    }
}

static void shrink_to_prior(const fs_table *table, text_evidence *evidence, double *n_known,
                            double *logits) {
    double most = 0;
    for (int j = 0; j < table->n_blocks; j++) {
        most = n_known[j] > most ? n_known[j] : most;
        n_known[j] = 0;
    }
    double strength = evidence->is_sure ? 1 : fs_partial_evidence(most, evidence->n_bytes);
    fs_word_counts counts = {(double)evidence->n_quarters / FS_WHOLE_WORD,
                             (double)evidence->n_unknown_quarters / FS_WHOLE_WORD};
    strength *= fs_sureness(counts, table->rule);
    *evidence = (text_evidence){0};
    for (int k = 0; strength != 1 && k < table->n_classes; k++)
        logits[k] = table->prior[k] + strength * (logits[k] - table->prior[k]);
}

static void add_piece(fs_scratch *scratch, int i) {
    const fs_reader *reader = &scratch->reader;
    const fs_layout *layout = reader->layout;
    const fs_distinct_ends *ends = scratch->distinct.ends + i;
    fs_piece piece = reader->pieces[i];
    if (layout->n_distinct_columns)
        fs_add_columns(reader->loops, &scratch->of_words, scratch->distinct.words + ends[0].words,
                       layout->distinct_columns, ends[1].words - ends[0].words);
    for (int j = 0; j < layout->n_blocks; j++) fs_pool_piece(scratch->pools + j, reader, i);
    for (int t = 0; t < layout->n_tables; t++) {
        const fs_table_fields *fields = layout->tables + t;
        if (fields->table->prior)
            weigh_piece(fields, reader->tokens + piece.start, piece.end - piece.start,
                        piece.ends_text, scratch->evidence + t,
                        scratch->n_known + (fields->blocks - layout->blocks));
    }
}

static void finish_text(fs_scratch *scratch, double *const *all_logits, ptrdiff_t text) {
    const fs_layout *layout = scratch->reader.layout;
    fs_sum *of_words = &scratch->of_words;
    fs_finish_sum(of_words);
    const float *columns = of_words->recent;
    for (int t = 0, first = 0; t < layout->n_tables; t++) {
        const fs_table *table = layout->tables[t].table;
        double *logits = all_logits[t] + text * table->n_classes;
        for (int k = 0; k < table->n_classes; k++) logits[k] = table->intercept[k];
        for (int j = 0; j < table->n_blocks; j++) {
            fs_finish_pool(scratch->pools + first + j, scratch->reader.loops, columns,
                           table->n_classes, logits);
            if (table->blocks[j].pooling == FS_UNIT_LENGTH) columns += table->blocks[j].rows.width;
        }
        if (table->prior)
            shrink_to_prior(table, scratch->evidence + t, scratch->n_known + first, logits);
        first += table->n_blocks;
    }
    memset(of_words->recent, 0, (size_t)of_words->width * sizeof *of_words->recent);
    of_words->n_rows = 0;
}

bool fs_run_pass(fs_scratch *scratch, fs_cache *cache, int rules, fs_input *texts, int n_texts,
                 double *const *logits) {
    fs_reader *reader = &scratch->reader;
    const fs_layout *layout = reader->layout;
    reader->cache = cache, reader->rules = rules;
    for (int i = 0; i < n_texts; i++)
        texts[i].text.rules = rules | (texts[i].text.rules & FS_TOKEN_LIST);
    for (int n_done = 0; n_done < n_texts;) {
        if (!fs_read_run(reader, texts + n_done, n_texts - n_done)) return false;
        if (layout->n_distinct_columns && !fs_find_distinct(&scratch->distinct, reader))
            return false;
        for (int j = 0; j < layout->n_blocks; j++)
            if (!fs_prepare_pool(scratch->pools + j, reader, &scratch->distinct)) return false;
        for (int i = 0; i < reader->n_pieces; i++) {
            add_piece(scratch, i);
            if (reader->pieces[i].ends_text) finish_text(scratch, logits, n_done++);
        }
    }
    return true;
}
