#define _DEFAULT_SOURCE /* for madvise */
#include "key_rows.h"

#include <string.h>
#include <sys/mman.h>

#include "../text/buffer.h"

enum { TAG_BYTES = 4, LONGEST_COPIED_ROW = 28, LARGEST_BUCKET = 32, MOST_TRIES = 8 };

void fs_free_key_rows(fs_key_rows *index) {
    free(index->pilots);
    free(index->slots);
}

/* Buckets are a multiple of 256, so one fixes the 8 bits of a key that its tag lacks. */
static inline uint32_t bucket_of(uint64_t key, uint64_t n_buckets) {
    return (uint32_t)((uint32_t)(key >> 8) * n_buckets >> 32);
}

static inline uint32_t slot_of(uint32_t tag, uint32_t pilot, uint64_t n_slots) {
    return (uint32_t)((tag ^ pilot * 0x01010101u) * 0x9E3779B1u * n_slots >> 32);
}

typedef struct {
    uint32_t *starts; /* of each bucket's tags */
    uint32_t *tags;
    uint32_t *order; /* of the buckets, largest first */
    uint8_t *is_taken;
} workspace;

/* Returns false if a bucket has more keys than chance would give it. */
static bool sort_into_buckets(const fs_key_rows *index, const uint64_t *keys, int32_t n_keys,
                              workspace *w) {
    uint32_t n_larger[LARGEST_BUCKET + 1] = {0};
    for (int32_t i = 0; i < n_keys; i++) w->starts[bucket_of(keys[i], index->n_buckets)]++;
    for (uint32_t b = 0; b < index->n_buckets; b++) {
        if (w->starts[b] > LARGEST_BUCKET) return false;
        n_larger[w->starts[b]]++;
    }
    for (int size = LARGEST_BUCKET; size > 0; size--) n_larger[size - 1] += n_larger[size];
    for (uint32_t b = 0; b < index->n_buckets; b++) w->order[--n_larger[w->starts[b]]] = b;
    for (uint32_t b = 0; b < index->n_buckets; b++) w->starts[b + 1] += w->starts[b];
    for (int32_t i = 0; i < n_keys; i++)
        w->tags[--w->starts[bucket_of(keys[i], index->n_buckets)]] = (uint32_t)keys[i];
    return true;
}

static inline bool take_slots(const uint32_t *tags, uint32_t n, uint32_t pilot, uint32_t n_slots,
                              uint8_t *is_taken) {
    uint8_t any_is_taken = 0;
    for (uint32_t i = 0; i < n; i++) any_is_taken |= is_taken[slot_of(tags[i], pilot, n_slots)];
    if (any_is_taken) return false;
    for (uint32_t i = 0; i < n; i++) any_is_taken |= is_taken[slot_of(tags[i], pilot, n_slots)]++;
    for (uint32_t i = 0; any_is_taken && i < n; i++) is_taken[slot_of(tags[i], pilot, n_slots)] = 0;
    return !any_is_taken;
}

static bool choose_pilots(fs_key_rows *index, const workspace *w) {
    memset(w->is_taken, 0, index->n_slots);
    for (const uint32_t *b = w->order; b < w->order + index->n_buckets; b++) {
        uint32_t start = w->starts[*b], n = w->starts[*b + 1] - start, pilot = 0;
        while (!take_slots(w->tags + start, n, pilot, index->n_slots, w->is_taken))
            if (++pilot > UINT8_MAX) return false;
        index->pilots[*b] = (uint8_t)pilot;
    }
    return true;
}

/* A stranger matches a slot one time in 2^32, which is less often than it shares a key. */
static bool fill_slots(fs_key_rows *index, const uint64_t *keys, int32_t n_keys) {
    size_t size = (size_t)index->slot_bytes * index->n_slots;
    size_t alignment = size < FS_HUGE_PAGE ? FS_CACHE_LINE : FS_HUGE_PAGE;
    if (!(index->slots = aligned_alloc(alignment, (size + alignment - 1) & -alignment)))
        return false;
#ifdef MADV_HUGEPAGE
    if (size >= FS_HUGE_PAGE) madvise(index->slots, size, MADV_HUGEPAGE);
#endif
    memset(index->slots, 0, size);
    for (int32_t id = 0; id < n_keys; id++) {
        uint32_t tag = (uint32_t)keys[id];
        uint32_t pilot = index->pilots[bucket_of(keys[id], index->n_buckets)];
        uint8_t *slot = index->slots + slot_of(tag, pilot, index->n_slots) * index->slot_bytes;
        memcpy(slot, &tag, TAG_BYTES);
        if (index->holds_rows)
            memcpy(slot + TAG_BYTES, fs_row_at(index->rows, id), (size_t)index->rows.stride);
        else /* from 1, so that an empty slot has the row before, which is always there */
            memcpy(slot + TAG_BYTES, &(int32_t){id + 1}, sizeof id);
    }
    return true;
}

fs_key_outcome fs_place_keys(fs_key_rows *index, const uint64_t *keys, int32_t n_keys,
                             const fs_matrix *matrix, int32_t first_id) {
    fs_row_places rows = fs_row_places_from(matrix, first_id);
    bool holds_rows = matrix->type != FS_SPARSE && rows.stride <= LONGEST_COPIED_ROW;
    uint32_t n = (uint32_t)n_keys;
    *index = (fs_key_rows){
        .n_buckets = (n / 512 + 1) * 256,
        .n_slots = n + n / 6 + 64,
        .slot_bytes =
            TAG_BYTES + (holds_rows ? (rows.stride + 3) / 4 * 4 : (ptrdiff_t)sizeof(int32_t)),
        .holds_rows = holds_rows,
        .rows = rows,
    };
    index->pilots = malloc(index->n_buckets * sizeof *index->pilots);
    uint32_t *numbers = calloc(2 * index->n_buckets + 1 + n, sizeof *numbers);
    uint8_t *is_taken = malloc(2 * (size_t)index->n_slots);
    fs_key_outcome outcome = FS_NO_ROOM_FOR_KEYS;
    if (index->pilots && numbers && is_taken) {
        uint32_t *order = numbers + index->n_buckets + 1;
        workspace w = {numbers, order + index->n_buckets, order, is_taken};
        int n_tries = sort_into_buckets(index, keys, n_keys, &w) ? 0 : MOST_TRIES;
        /* For one set of a million keys in some thousands, no pilot suits a bucket. */
        for (; n_tries < MOST_TRIES && !choose_pilots(index, &w); n_tries++)
            index->n_slots += index->n_slots / 16;
        if (n_tries == MOST_TRIES)
            outcome = FS_KEYS_REPEATED;
        else if (fill_slots(index, keys, n_keys))
            outcome = FS_KEYS_PLACED;
    }
    free(numbers);
    free(is_taken);
    return outcome;
}

void fs_find_key_rows(const fs_key_rows *given, const uint64_t *keys, int64_t n_keys,
                      const void **rows, int32_t *n_before) {
    const fs_key_rows index = *given; /* a copy, which no store can change */
#pragma GCC unroll 4
    for (int64_t i = 0; i < n_keys; i++)
        n_before[i] = index.pilots[bucket_of(keys[i], index.n_buckets)];
#pragma GCC unroll 4
    for (int64_t i = 0; i < n_keys; i++) {
        uint32_t slot = slot_of((uint32_t)keys[i], (uint32_t)n_before[i], index.n_slots);
        __builtin_prefetch(rows[i] = index.slots + slot * index.slot_bytes);
    }
    int64_t n_found = 0;
#pragma GCC unroll 4
    for (int64_t i = 0; i < n_keys; i++) {
        const uint32_t *slot = rows[i];
        n_before[i] = (int32_t)n_found;
        rows[n_found] = slot + 1;
        n_found += *slot == (uint32_t)keys[i];
    }
    n_before[n_keys] = (int32_t)n_found;
    if (index.holds_rows) return;
    for (int64_t i = 0; i < n_found; i++)
        rows[i] = fs_row_at(index.rows, *(const int32_t *)rows[i] - 1);
    fs_prefetch_all(rows, n_found, 0);
}
