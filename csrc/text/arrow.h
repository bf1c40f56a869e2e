/* Finds the texts of an Arrow array where they lie. The structs are those that Arrow's C data
 * interface fixes. It gives no sizes for most buffers, so an array's length and last offset are
 * trusted, and every other offset, view and index is checked. */
#ifndef FS_ARROW_H
#define FS_ARROW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct fs_arrow_schema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct fs_arrow_schema **children;
    struct fs_arrow_schema *dictionary;
    void (*release)(struct fs_arrow_schema *);
    void *private_data;
} fs_arrow_schema;

typedef struct fs_arrow_array {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct fs_arrow_array **children;
    struct fs_arrow_array *dictionary;
    void (*release)(struct fs_arrow_array *);
    void *private_data;
} fs_arrow_array;

typedef struct fs_arrow_stream {
    int (*get_schema)(struct fs_arrow_stream *, fs_arrow_schema *out);
    int (*get_next)(struct fs_arrow_stream *, fs_arrow_array *out);
    const char *(*get_last_error)(struct fs_arrow_stream *);
    void (*release)(struct fs_arrow_stream *);
    void *private_data;
} fs_arrow_stream;

typedef enum { FS_NOT_TEXTS, FS_NULLS, FS_STRINGS, FS_LARGE_STRINGS, FS_VIEWS } fs_arrow_layout;

typedef struct {
    fs_arrow_layout layout;
    int index_size; /* in bytes, or 0 if there is no dictionary */
    bool is_signed;
} fs_arrow_type;

typedef struct {
    const uint8_t *bytes;
    size_t length;
    bool has_slack; /* whether FS_TEXT_SLACK bytes after it are known to be readable */
} fs_arrow_text;

fs_arrow_type fs_arrow_type_of(const fs_arrow_schema *schema);

/* A null is an empty text. False means that the array is damaged. */
bool fs_arrow_read(const fs_arrow_array *array, fs_arrow_type type, int64_t row,
                   fs_arrow_text *out);

#endif
