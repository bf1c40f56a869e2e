/* What the kinds of feature share, and the two steps of those that have a file of their own. */
#ifndef FS_FEATURE_KINDS_H
#define FS_FEATURE_KINDS_H

#include "features.h"

typedef struct {
    const int32_t *types;
    int64_t length;
    int64_t n_left_in_run; /* its tokens, and those of the texts after it */
    int number;            /* in its run */
} token_span;

/* Returns where the next id goes. */
static inline int32_t *make_room(fs_feature_list *list, int64_t n_more) {
    list->ids = fs_reserve(&list->id_memory, (size_t)(list->n_ids + n_more) * sizeof *list->ids);
    return list->ids ? list->ids + list->n_ids : NULL;
}

static inline int32_t id_or_place(const fs_feature_list *list, int32_t id, int64_t place) {
    return list->wants_places ? (int32_t)place : id;
}

bool fs_find_fasttext_meaning(fs_features *, const uint8_t *token, fs_type, fs_meaning *,
                              fs_meanings *);
bool fs_find_fasttext(fs_features *, token_span, fs_feature_list *);

#endif
