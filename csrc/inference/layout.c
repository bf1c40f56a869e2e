#include "loops.h"

static int take(fs_layout *layout, size_t n_bytes) {
    layout->size += n_bytes;
    return (int)(layout->size - n_bytes);
}

static bool counts_words_once(const fs_block *block) { return block->pooling == FS_UNIT_LENGTH; }

static void place_block(fs_layout *layout, fs_block_fields *fields) {
    const fs_block *block = fields->block;
    bool is_fasttext = block->features.kind == FS_FASTTEXT;
    bool negates = block->features.scopes;
    if (block->pooling == FS_WINDOW) {
        fields->detail = take(layout, sizeof(int32_t));
    } else if (!counts_words_once(block)) {
        if (is_fasttext) fields->detail = take(layout, sizeof(fs_fasttext_word));
        if (negates) fields->detail = take(layout, sizeof(int32_t));
        fields->n_columns = block->rows.width + is_fasttext;
        size_t n_forms = negates ? 2 : 1;
        fields->columns = take(layout, n_forms * (size_t)fields->n_columns * sizeof(float));
    }
    layout->reads_surface |= block->features.reads_surface;
}

static bool share_a_layer(const fs_block *a, const fs_block *b, int n_classes) {
    size_t size = (size_t)a->n_pooled * (size_t)n_classes * sizeof(float);
    return counts_words_once(a) && counts_words_once(b) && a->output_layer && b->output_layer &&
           a->n_pooled == b->n_pooled && !memcmp(a->output_layer, b->output_layer, size);
}

/* What every token reads comes first, and what only a text's first few do, last. */
static void place_fields(fs_layout *layout) {
    fs_block_fields *end = layout->blocks + layout->n_blocks;
    layout->size = offsetof(fs_summary, tokens) + sizeof(uint32_t);
    for (fs_block_fields *fields = layout->blocks; fields < end && !layout->hash; fields++)
        if (counts_words_once(fields->block)) layout->hash = take(layout, sizeof(uint64_t));
    for (int i = 0; i < layout->n_tables; i++)
        layout->tables[i].evidence = take(layout, sizeof(fs_word_evidence));
    layout->distinct_columns = (int)layout->size;
    for (fs_block_fields *fields = layout->blocks; fields < end; fields++) {
        if (!counts_words_once(fields->block)) continue;
        layout->n_distinct_columns += fields->n_columns = fields->block->rows.width;
        fields->columns = take(layout, (size_t)fields->n_columns * sizeof(float));
    }
    for (fs_block_fields *fields = layout->blocks; fields < end; fields++)
        place_block(layout, fields);
    layout->n_busy_bytes = layout->size;
    for (fs_block_fields *fields = layout->blocks; fields < end; fields++)
        fields->n_known = take(layout, sizeof(float));
    layout->size = fs_rounded_up(layout->size, FS_ENTRY_ALIGNMENT);
}

fs_layout *fs_make_layout(const fs_table *const *tables, int n_tables, int n_lanes) {
    fs_layout *layout = calloc(1, sizeof *layout);
    if (!layout) return NULL;
    layout->loops = fs_loops_for(n_lanes), layout->n_tables = n_tables;
    for (int i = 0; i < n_tables; i++) layout->n_blocks += tables[i]->n_blocks;
    layout->tables = calloc((size_t)n_tables, sizeof *layout->tables);
    layout->blocks = calloc((size_t)layout->n_blocks, sizeof *layout->blocks);
    if (!layout->tables || !layout->blocks) return fs_free_layout(layout), NULL;
    fs_block_fields *fields = layout->blocks;
    for (int i = 0; i < n_tables; i++) {
        layout->tables[i] = (fs_table_fields){.table = tables[i], .blocks = fields};
        for (int j = 0; j < tables[i]->n_blocks; j++, fields++) {
            fs_block *block = fields->block = tables[i]->blocks + j;
            if (j) fields[-1].passes_on = share_a_layer(block - 1, block, tables[i]->n_classes);
        }
    }
    place_fields(layout);
    for (int byte = 0; byte < 256; byte++)
        for (uint16_t bit = 0; bit < 8; bit++)
            if (byte >> bit & 1)
                layout->set_bits.places[byte][layout->set_bits.counts[byte]++] = bit;
    return layout->size <= INT32_MAX ? layout : (fs_free_layout(layout), NULL);
}

void fs_free_layout(fs_layout *layout) {
    if (!layout) return;
    free(layout->tables);
    free(layout->blocks);
    free(layout);
}
