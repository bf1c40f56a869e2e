/* A vocabulary that grows, with a count for each word. It starts out zeroed.
 *
 * What returns `bool` or an id gives false or -1 when memory runs out. */
#ifndef FS_COUNTER_H
#define FS_COUNTER_H

#include "tokens.h"

enum { FS_END_OF_SENTENCE = -1, FS_PRUNED = INT32_MAX };

typedef struct {
    fs_vocabulary words;
    int64_t *counts;
    size_t word_capacity;
    size_t byte_capacity;
    fs_tokens run;
    fs_buffer word_of_type; /* int32: an id + 1, or 0 for a type that has not been counted */
} fs_counter;

void fs_free_counter(fs_counter *);
/* Forgets the words, and keeps the memory. */
void fs_clear_counter(fs_counter *);

/* Counts the tokens of up to FS_MAX_RUN texts. Their ids are then in `run`, in place of types. */
bool fs_count_texts(fs_counter *, const fs_tokenizer *texts, int n_texts, bool keeps_empty);

/* Adds the counts of `part`, and writes the id in `total` of each of its words. */
bool fs_merge_counter(fs_counter *total, const fs_counter *part, int32_t *new_ids);
/* Drops the words counted fewer than `min_count` times, and writes each word's id or FS_PRUNED. */
void fs_prune_counter(fs_counter *, int64_t min_count, int32_t *new_ids);
/* Writes the words by falling count, ties in byte order, and the new id of each. It frees the hash
 * table to make room, so nothing can be counted afterwards. */
bool fs_rank_words(fs_counter *, uint8_t *bytes, int64_t *offsets, int64_t *counts,
                   int32_t *new_ids);

/* Replaces each id by new_ids[id], and leaves the two marks as they are. */
void fs_renumber(int32_t *ids, int64_t n_ids, const int32_t *new_ids);

#endif
