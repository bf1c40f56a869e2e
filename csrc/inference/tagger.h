/* Tags tokens. Each is folded into its row when it is met, and a cache keeps the commoner rows, so
 * neither time nor memory depends on the size of the vocabulary. */
#ifndef FS_TAGGER_H
#define FS_TAGGER_H

#include "../kernels/kernels.h"
#include "../text/buffer.h"
#include "../text/word_vectors.h"

typedef struct {
    fs_tagger_network network;
    const fs_kernels *kernels;
    fs_word_vectors vectors;
    int rules;          /* the tokenizer's */
    size_t cache_bytes; /* for each thread's rows */
} fs_tagger;

/* A token as it was typed, and how many of its sentence's tokens its window has on each side. */
typedef struct {
    const uint8_t *bytes;
    uint32_t length;
    uint8_t before;
    uint8_t after;
} fs_typed_token;

/* The tokens of some sentences, end to end. It starts out zeroed. */
typedef struct {
    fs_typed_token *tokens;
    int32_t *tags;
    int64_t n_tokens;
    fs_buffer token_memory;
    fs_buffer tag_memory;
    fs_buffer text_memory;
} fs_sentences;

void fs_free_sentences(fs_sentences *);

/* Returns its number of tokens, which point into the text, or -1 when memory runs out. */
int64_t fs_add_sentence(const fs_tagger *, fs_sentences *, fs_tokenizer text);

/* One thread's cache, and its room to work in. It lives in zeroed memory of this size. */
typedef struct fs_tagger_worker fs_tagger_worker;
size_t fs_tagger_worker_size(const fs_tagger *);
fs_tagger_worker *fs_start_tagger_worker(const fs_tagger *, void *memory);

/* False means that memory ran out, and that the worker may not be used again. */
bool fs_tag_sentences(fs_tagger_worker *, fs_sentences *);

#endif
