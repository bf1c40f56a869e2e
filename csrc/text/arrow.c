#include "arrow.h"

#include <string.h>

#include "tokenizer.h"

enum { VALIDITY, VALUES, FIRST_DATA }; /* the buffers; VALUES has offsets, views or indices */
enum { VIEW_SIZE = 16, LONGEST_INLINE = 12 };
enum { VIEW_LENGTH, VIEW_PREFIX, VIEW_BUFFER, VIEW_OFFSET }; /* its 32-bit fields */

static const uint8_t NOTHING[FS_TEXT_SLACK];

static fs_arrow_layout layout_of(const char *format) {
    if (!strcmp(format, "n")) return FS_NULLS;
    if (!strcmp(format, "u")) return FS_STRINGS;
    if (!strcmp(format, "U")) return FS_LARGE_STRINGS;
    return strcmp(format, "vu") ? FS_NOT_TEXTS : FS_VIEWS;
}

fs_arrow_type fs_arrow_type_of(const fs_arrow_schema *schema) {
    static const char *const INTEGERS[] = {"c", "C", "s", "S", "i", "I", "l", "L"};
    if (!schema->dictionary) return (fs_arrow_type){layout_of(schema->format), 0, false};
    for (int i = 0; i < 8; i++)
        if (!strcmp(schema->format, INTEGERS[i]))
            return (fs_arrow_type){layout_of(schema->dictionary->format), 1 << i / 2, i % 2 == 0};
    return (fs_arrow_type){FS_NOT_TEXTS, 0, false};
}

/* Buffers need not be aligned. */
static inline int64_t signed_at(const void *buffer, int size, int64_t place) {
    const uint8_t *at = (const uint8_t *)buffer + size * place;
    int16_t two;
    int32_t four;
    int64_t eight;
    if (size == 1) return (int8_t)*at;
    if (size == 2) return memcpy(&two, at, 2), two;
    if (size == 4) return memcpy(&four, at, 4), four;
    return memcpy(&eight, at, 8), eight;
}

static inline bool is_null(const fs_arrow_array *array, int64_t row) {
    const uint8_t *bits = array->buffers[VALIDITY];
    int64_t place = array->offset + row;
    return array->null_count && bits && !(bits[place / 8] >> place % 8 & 1);
}

/* Takes a text from a buffer that has at least `size` bytes. */
static inline bool take(const uint8_t *buffer, int64_t size, int64_t start, int64_t end,
                        fs_arrow_text *out) {
    if (start < 0 || start > end || end > size) return false;
    if (start < end)
        *out = (fs_arrow_text){buffer + start, (size_t)(end - start), size - end >= FS_TEXT_SLACK};
    return true;
}

static inline bool read_string(const fs_arrow_array *array, int offset_size, int64_t row,
                               fs_arrow_text *out) {
    const void *offsets = array->buffers[VALUES];
    int64_t size = signed_at(offsets, offset_size, array->offset + array->length);
    int64_t start = signed_at(offsets, offset_size, array->offset + row);
    int64_t end = signed_at(offsets, offset_size, array->offset + row + 1);
    return take(array->buffers[FIRST_DATA], size, start, end, out);
}

/* A short text is inside its view. The last buffer has the sizes of those that hold the others. */
static bool read_view(const fs_arrow_array *array, int64_t row, fs_arrow_text *out) {
    const uint8_t *views = array->buffers[VALUES];
    const uint8_t *view = views + VIEW_SIZE * (array->offset + row);
    int64_t length = signed_at(view, 4, VIEW_LENGTH);
    if (length <= LONGEST_INLINE)
        return take(view, VIEW_SIZE * (array->length - row), 4, 4 + length, out);
    int64_t buffer = signed_at(view, 4, VIEW_BUFFER);
    int64_t start = signed_at(view, 4, VIEW_OFFSET);
    int64_t last = array->n_buffers - 1;
    if (buffer < 0 || FIRST_DATA + buffer >= last) return false;
    int64_t size = signed_at(array->buffers[last], 8, buffer);
    return take(array->buffers[FIRST_DATA + buffer], size, start, start + length, out);
}

bool fs_arrow_read(const fs_arrow_array *array, fs_arrow_type type, int64_t row,
                   fs_arrow_text *out) {
    *out = (fs_arrow_text){NOTHING, 0, true};
    if (type.layout == FS_NULLS) return true;
    if (type.index_size) {
        if (array->n_buffers <= VALUES || !array->dictionary) return false;
        if (is_null(array, row)) return true;
        row = signed_at(array->buffers[VALUES], type.index_size, array->offset + row);
        if (!type.is_signed && type.index_size < 8) row &= ((int64_t)1 << 8 * type.index_size) - 1;
        array = array->dictionary;
        if (row < 0 || row >= array->length) return false;
    }
    if (array->n_buffers <= FIRST_DATA) return false;
    if (is_null(array, row)) return true;
    if (type.layout == FS_VIEWS) return read_view(array, row, out);
    return read_string(array, type.layout == FS_STRINGS ? 4 : 8, row, out);
}
