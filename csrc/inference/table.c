#include "table.h"

extern fs_add_logits fs_add_logits_avx512, fs_add_logits_avx2, fs_add_logits_portable;

fs_add_logits *fs_pooling_for(int n_lanes) {
#ifdef __x86_64__
    if (n_lanes >= 16) return fs_add_logits_avx512;
    if (n_lanes >= 8) return fs_add_logits_avx2;
#endif
    (void)n_lanes;
    return fs_add_logits_portable;
}

void fs_free_scratch(fs_scratch *scratch) {
    fs_free_tokens(&scratch->run);
    for (int i = 0; i < scratch->n_lists; i++) fs_free_feature_list(scratch->lists + i);
    free(scratch->lists);
    free(scratch->pooled.data);
    *scratch = (fs_scratch){0};
}

size_t fs_scratch_bytes(const fs_scratch *scratch) {
    size_t n_bytes = scratch->run.token_memory.capacity;
    for (int i = 0; i < scratch->n_lists; i++) n_bytes += scratch->lists[i].id_memory.capacity;
    return n_bytes;
}

static void shrink_to_prior(const fs_table *table, const fs_scratch *scratch, int text,
                            double *logits) {
    double evidence = 0;
    for (int i = 0; i < table->n_blocks && evidence < 1; i++) {
        double found = fs_evidence(&table->blocks[i].features, &scratch->run, scratch->lists + i,
                                   text, table->rule);
        evidence = found > evidence ? found : evidence;
    }
    if (table->rule.brevity_cost > 0 || table->rule.unknown_cost > 0)
        evidence *= fs_sureness(fs_count_words(&scratch->run, scratch->lists, text), table->rule);
    if (evidence == 1) return;
    for (int k = 0; k < table->n_classes; k++)
        logits[k] = table->prior[k] + evidence * (logits[k] - table->prior[k]);
}

bool fs_logits(const fs_table *table, fs_scratch *scratch, int n_texts, double *logits) {
    int n_classes = table->n_classes;
    if (!scratch->lists) {
        if (!(scratch->lists = calloc((size_t)table->n_blocks, sizeof *scratch->lists)))
            return false;
        scratch->n_lists = table->n_blocks;
    }
    for (ptrdiff_t i = 0; i < n_texts; i++)
        for (int k = 0; k < n_classes; k++) logits[i * n_classes + k] = table->intercept[k];
    for (int i = 0; i < table->n_blocks; i++) {
        fs_block *block = table->blocks + i;
        scratch->lists[i].wants_counts = true;
        double *pooled = fs_reserve(&scratch->pooled, (size_t)block->width * sizeof *pooled);
        if (!pooled ||
            !fs_find_features(&block->features, &scratch->run, n_texts, scratch->lists + i))
            return false;
        table->add_logits(block, scratch->lists + i, n_texts, n_classes, pooled, logits);
    }
    if (!table->prior) return true;
    if (!fs_size_evidence(&scratch->run, table->rule)) return false;
    for (int i = 0; i < n_texts; i++)
        shrink_to_prior(table, scratch, i, logits + (ptrdiff_t)i * n_classes);
    return true;
}
