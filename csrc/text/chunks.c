/* The portable build of chunks.h, and the choice among the builds. */
#define _DEFAULT_SOURCE /* for madvise */
#include <sys/mman.h>

#define READ_TEXTS fs_read_texts_portably
#define WIDE_BYTES 16
#include "chunks.h"

/* The cache starts small, which suits a call on one tweet, and grows as it fills. */
enum { FEWEST_BITS = 8, MORE_BITS = 5, MOST_BITS = 18 };
/* A miss costs twice what the tokenizer alone does. So a cache that hits under a quarter of one
 * trial's chunks is dropped, and gets its next trial some time later. */
enum { TRIAL_CHUNKS = 1 << 14, BYPASSED_TOKENS = 1 << 19 };

bool fs_read_texts_avx2(fs_tokens *, const fs_tokenizer *texts, int n_texts);

static bool make_cache(fs_chunk_cache *cache, int n_bits) {
    size_t size = sizeof(entry) << n_bits;
    free(cache->entries);
    cache->entries = aligned_alloc(size < FS_HUGE_PAGE ? sizeof(entry) : FS_HUGE_PAGE, size);
    if (!cache->entries) return false;
#ifdef MADV_HUGEPAGE
    if (size >= FS_HUGE_PAGE) madvise(cache->entries, size, MADV_HUGEPAGE);
#endif
    memset(cache->entries, 0, size);
    cache->n_bits = n_bits;
    cache->n_misses = 0;
    return true;
}

bool fs_prepare_cache(fs_chunk_cache *cache) {
    if (!cache->entries) return make_cache(cache, FEWEST_BITS);
    bool is_full = cache->n_bits < MOST_BITS && cache->n_misses >> cache->n_bits;
    return !is_full || make_cache(cache, cache->n_bits + MORE_BITS);
}

static bool is_bypassed(fs_chunk_cache *cache) {
    if (cache->n_tried >= TRIAL_CHUNKS) {
        if (4 * cache->n_tokenised > 3 * cache->n_tried) {
            free(cache->entries);
            cache->entries = NULL;
            cache->n_tokens_to_bypass = BYPASSED_TOKENS;
        }
        cache->n_tried = cache->n_tokenised = 0;
    }
    return cache->n_tokens_to_bypass > 0;
}

static bool read_uncached(fs_tokens *run, const fs_tokenizer *texts, int n_texts) {
    for (int i = 0; i < n_texts; i++) {
        fs_tokenizer text = texts[i];
        if ((run->offsets[i + 1] = fs_cut_tokens(run, &text, run->offsets[i], 0)) < 0) return false;
    }
    run->cache.n_tokens_to_bypass -= run->offsets[n_texts];
    return true;
}

bool fs_read_texts(fs_tokens *run, const fs_tokenizer *texts, int n_texts) {
    int rules = n_texts ? texts->rules & ~FS_TOKEN_LIST : run->cache.rules;
    bool bypasses = is_bypassed(&run->cache);
    if (bypasses || fs_has_too_many_types(run) || rules != run->cache.rules) fs_forget_types(run);
    run->cache.rules = rules;
    run->types.first_new = run->types.n_types;
    run->types.looked_up_in = NULL;
    if (bypasses) return read_uncached(run, texts, n_texts);
#ifdef __x86_64__
    if (run->n_lanes >= 8 && __builtin_cpu_supports("bmi"))
        return fs_read_texts_avx2(run, texts, n_texts);
#endif
    return fs_read_texts_portably(run, texts, n_texts);
}
