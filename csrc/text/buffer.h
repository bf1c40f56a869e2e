/* Memory that grows to suit the longest text so far. It starts out zeroed. */
#ifndef FS_BUFFER_H
#define FS_BUFFER_H

#include <stddef.h>
#include <stdlib.h>

enum { FS_CACHE_LINE = 64, FS_HUGE_PAGE = 1 << 21 };

typedef struct {
    void *data;
    size_t capacity;
} fs_buffer;

/* Keeps the content. Returns NULL when memory runs out. */
static inline void *fs_reserve(fs_buffer *buffer, size_t size) {
    if (size <= buffer->capacity && buffer->data) return buffer->data;
    if (size < 2 * buffer->capacity) size = 2 * buffer->capacity;
    if (size < 256) size = 256;
    void *grown = realloc(buffer->data, size);
    if (grown) *buffer = (fs_buffer){grown, size};
    return grown;
}

/* A prefetch that misses the TLB holds up the instructions after it, so only in a loop that does
 * nothing else do many such misses overlap. */
static inline void fs_prefetch_all(const void *const *places, ptrdiff_t n, ptrdiff_t offset) {
#pragma GCC unroll 8
    for (ptrdiff_t i = 0; i < n; i++) __builtin_prefetch((const char *)places[i] + offset);
}

#endif
