/* A type's summary holds all that some tables need to know of it, side by side: its rows, with
 * those of its character n-grams summed. So a token costs one look-up, however many blocks read it.
 */
#ifndef FS_SUMMARY_H
#define FS_SUMMARY_H

#include "cache.h"

/* It starts as an entry of the cache, with one token. A `fs_layout` places the fields after that.
 */
typedef fs_entry fs_summary;

/* A block, and where its fields lie in a summary, in bytes. */
typedef struct {
    fs_block *block;
    int n_columns;
    int columns; /* floats; with negation, as many again follow for the negated word */
    int detail;  /* an int32: a window's word id, the role in negation, or an `fs_fasttext_word` */
    int n_known; /* a float: the bytes of evidence that the block knows */
    bool passes_on; /* what it pools goes to the next block, which has the same output layer */
} fs_block_fields;

/* Such a block's last column counts the rows that were summed into the others. */
typedef struct {
    int32_t hash;
    int32_t word; /* an id, -1, FS_LABEL or FS_LAST_TOKEN */
} fs_fasttext_word;

/* What is known means known to the table's first block. Those of a piece add up as one number. */
typedef union {
    struct {
        uint16_t size;
        uint16_t known_size;
        uint16_t n_quarters; /* of a word */
        uint16_t n_unknown_quarters;
    };
    uint64_t all;
} fs_word_evidence;

typedef struct {
    const fs_table *table;
    fs_block_fields *blocks;
    int evidence; /* where its `fs_word_evidence` lies, if it has a prior */
} fs_table_fields;

/* For each byte, the places of its set bits, and their number. */
typedef struct {
    uint16_t places[256][8];
    uint8_t counts[256];
} fs_set_bits;

struct fs_layout {
    const struct fs_loops *loops;
    fs_set_bits set_bits; /* which they split texts by */
    fs_table_fields *tables;
    int n_tables;
    fs_block_fields *blocks; /* of all of them */
    int n_blocks;
    /* The columns of the blocks that count a word once in a text lie together. */
    int hash; /* a uint64, if there are any */
    int distinct_columns;
    int n_distinct_columns;
    size_t size;         /* of a summary */
    size_t n_busy_bytes; /* at its start, which every token reads */
    bool reads_surface;
};

#define FS_FIELD(type, summary, offset) ((type *)((char *)(summary) + (offset)))

/* One thread's. It starts out zeroed. */
typedef struct {
    fs_types types;
    fs_meanings meanings;
    fs_buffer totals;
} fs_summarizer;

/* Fills in the fields, for each of the summarizer's types. Returns false when memory runs
 * out. */
bool fs_summarize(const fs_layout *, fs_summarizer *, fs_summary *const *);

#endif
