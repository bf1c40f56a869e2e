#include "types.h"

enum { LOOK_UPS_AT_ONCE = 256 };

/* A look-up is a chain of three loads that may each miss the cache. Taking several types down the
 * chain together lets their misses overlap. */
static void look_up(fs_types *types, const fs_vocabulary *v, int32_t first, int32_t end) {
    for (int32_t i = first; i < end; i++)
        __builtin_prefetch(v->slots + (types->hashes[i] & v->mask));
    int32_t hopeful[LOOK_UPS_AT_ONCE]; /* a type whose first slot is empty is no word */
    int n_hopeful = 0;
    for (int32_t i = first; i < end; i++) {
        uint64_t slot = v->slots[types->hashes[i] & v->mask];
        __builtin_prefetch(v->offsets + (uint32_t)slot);
        types->each[i].word = -1;
        hopeful[n_hopeful] = i;
        n_hopeful += slot != 0;
    }
    for (int k = 0; k < n_hopeful; k++) {
        int32_t likely = fs_slot_id(v->slots[types->hashes[hopeful[k]] & v->mask]);
        __builtin_prefetch(v->bytes + v->offsets[likely]);
    }
    for (int k = 0; k < n_hopeful; k++) {
        int32_t i = hopeful[k];
        fs_type *type = types->each + i;
        type->word =
            fs_slot_id(*fs_find_slot(v, fs_bytes_of(types, i), type->length, types->hashes[i]));
    }
}

void fs_look_up_words(fs_types *types, const fs_vocabulary *v) {
    if (types->looked_up_in == v->slots) return;
    types->looked_up_in = v->slots;
    for (int32_t first = types->first_new, n; (n = types->n_types - first) > 0; first += n) {
        n = n < LOOK_UPS_AT_ONCE ? n : LOOK_UPS_AT_ONCE;
        look_up(types, v, first, first + n);
    }
}
