#include "distinct.h"

enum { STAMP_BITS = 16, FEWEST_BITS = 10, SPARSE_HASHES = 1 << 14, MOST_SHOUTING_KEYS = 64 };

void fs_free_distinct(fs_distinct *distinct) {
    free(distinct->seen.memory.data);
    free(distinct->host_keys.data);
    free(distinct->word_memory.data);
    free(distinct->key_memory.data);
}

/* By the top 48 bits of the hash. Most slots are empty, so the loop's branch is foreseen. */
static inline bool is_new(uint64_t *slots, int n_bits, uint16_t stamp, uint64_t hash) {
    uint64_t stored = hash >> STAMP_BITS << STAMP_BITS | stamp;
    for (uint64_t place = hash >> (64 - n_bits);;
         place = (place + 1) & ((UINT64_C(1) << n_bits) - 1)) {
        uint64_t difference = slots[place] ^ stored;
        /* Zero if the slot has this hash. Otherwise, its low bits are zeros if it has another. */
        uint64_t rotated = difference >> STAMP_BITS | difference << (64 - STAMP_BITS);
        if (__builtin_expect(rotated - 1 < UINT64_MAX >> STAMP_BITS, false)) continue;
        slots[place] = stored;
        return difference != 0;
    }
}

static void empty(fs_hash_set *set) {
    if (!++set->stamp) {
        memset(set->memory.data, 0, set->memory.capacity);
        set->stamp = 1;
    }
    set->n_hashes = set->n_bits = 0;
}

static bool make_room(fs_hash_set *set, int64_t n_more) {
    uint64_t n_hashes = (uint64_t)(set->n_hashes + n_more);
    uint64_t n_slots = n_hashes * (n_hashes < SPARSE_HASHES ? 4 : 2) | 1 << (FEWEST_BITS - 1);
    int n_bits = 64 - __builtin_clzll(n_slots);
    if (n_bits <= set->n_bits) return true;
    size_t size = sizeof *set->slots << n_bits;
    if (set->n_hashes || size > set->memory.capacity) {
        uint64_t *slots = calloc(size, 1);
        if (!slots) return false;
        for (uint64_t i = 0; set->n_hashes && !(i >> set->n_bits); i++)
            if ((uint16_t)set->slots[i] == set->stamp)
                is_new(slots, n_bits, set->stamp, set->slots[i]);
        free(set->memory.data);
        set->memory = (fs_buffer){set->slots = slots, size};
    }
    set->n_bits = n_bits;
    return true;
}

static void read_piece(fs_distinct *distinct, const fs_reader *reader, fs_piece piece,
                       fs_distinct_ends *ends) {
    uint64_t *slots = distinct->seen.slots;
    const int n_bits = distinct->seen.n_bits;
    const ptrdiff_t hash_field = reader->layout->hash;
    const uint16_t stamp = distinct->seen.stamp;
    const void **word = distinct->words + ends->words, **first_word = word;
    uint64_t *key = distinct->keys + ends->keys, *first_key = key;
    const void **token = reader->tokens + piece.start, **end = reader->tokens + piece.end;
    uint64_t last_hash = distinct->last_hash;
    if (!distinct->has_token && token < end) {
        last_hash = *FS_FIELD(const uint64_t, *word++ = *token++, hash_field);
        distinct->has_token = is_new(slots, n_bits, stamp, last_hash);
    }
    for (; token < end; token++) {
        uint64_t hash = *FS_FIELD(const uint64_t, *word = *token, hash_field);
        word += is_new(slots, n_bits, stamp, hash);
        uint64_t pair = *key = fs_pair_key(last_hash, hash);
        key += is_new(slots, n_bits, stamp, pair << FS_KEY_ID_BITS);
        last_hash = hash;
    }
    distinct->last_hash = last_hash;
    distinct->seen.n_hashes += (word - first_word) + (key - first_key);
    ends->words = (int)(word - distinct->words);
    ends->pairs = ends->keys = key - distinct->keys;
}

static bool add_host(fs_distinct *distinct, uint64_t hash) {
    fs_hash_set *seen = &distinct->seen;
    uint64_t *keys =
        fs_reserve(&distinct->host_keys, (size_t)(distinct->n_hosts + 1) * sizeof *keys);
    if (!keys || !make_room(seen, 1)) return false;
    uint64_t key = keys[distinct->n_hosts] = fs_key(hash);
    bool is_first = is_new(seen->slots, seen->n_bits, seen->stamp, key << FS_KEY_ID_BITS);
    distinct->n_hosts += is_first, seen->n_hashes += is_first;
    return true;
}

static void close_text(fs_distinct *distinct, fs_distinct_ends *ends) {
    const uint64_t *host_keys = distinct->host_keys.data;
    for (int64_t i = 0; i < distinct->n_hosts; i++) distinct->keys[ends->keys++] = host_keys[i];
    for (int64_t n = 1; n <= distinct->n_shouted; n *= 2)
        distinct->keys[ends->keys++] = fs_shouting_key((uint64_t)n);
    distinct->n_hosts = distinct->n_shouted = 0;
    distinct->has_token = false;
}

bool fs_find_distinct(fs_distinct *distinct, const fs_reader *reader) {
    size_t n_tokens = (size_t)reader->pieces[reader->n_pieces - 1].end;
    size_t most_keys = n_tokens + (size_t)(distinct->n_hosts + reader->n_hosts) +
                       (size_t)reader->n_pieces * MOST_SHOUTING_KEYS;
    distinct->words = fs_reserve(&distinct->word_memory, n_tokens * sizeof *distinct->words);
    distinct->keys = fs_reserve(&distinct->key_memory, most_keys * sizeof *distinct->keys);
    if (!distinct->words || !distinct->keys) return false;
    const fs_host *host = reader->hosts, *hosts_end = host + reader->n_hosts;
    for (int i = 0; i < reader->n_pieces; i++) {
        fs_piece piece = reader->pieces[i];
        if (!distinct->is_open) empty(&distinct->seen);
        if (!make_room(&distinct->seen, 2 * (piece.end - piece.start))) return false;
        distinct->ends[i + 1] = distinct->ends[i];
        read_piece(distinct, reader, piece, distinct->ends + i + 1);
        for (; host < hosts_end && host->place < piece.end; host++)
            if (!add_host(distinct, host->hash)) return false;
        distinct->n_shouted += piece.n_shouted;
        if (piece.ends_text) close_text(distinct, distinct->ends + i + 1);
        distinct->is_open = !piece.ends_text;
    }
    return true;
}
