/* A libFuzzer target: the input as the offsets, views or indices of an Arrow array. */
#include "text/arrow.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "text/tokenizer.h"

enum { DATA_SIZE = 200 };

static void read_all(const fs_arrow_array *array, fs_arrow_type type) {
    uint8_t copy[DATA_SIZE + FS_TEXT_SLACK];
    fs_arrow_text text;
    for (int64_t row = 0; row < array->length; row++) {
        if (!fs_arrow_read(array, type, row, &text)) continue;
        assert(text.length <= DATA_SIZE);
        memcpy(copy, text.bytes, text.length + (text.has_slack ? FS_TEXT_SLACK : 0));
        __asm__ volatile("" : : "r"(copy) : "memory"); /* the copy is there for the sanitizer */
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    if (size < 32) return 0;
    fs_arrow_layout layout = (fs_arrow_layout)(FS_STRINGS + input[0] % 3);
    size_t width = layout == FS_STRINGS ? 4 : layout == FS_LARGE_STRINGS ? 8 : 16;
    size_t n_values = size / width;
    uint8_t *values = malloc(n_values * width), *data = calloc(DATA_SIZE, 1);
    memcpy(values, input + size % width, n_values * width);

    const int64_t data_size = DATA_SIZE;
    int64_t n_rows = (int64_t)n_values - (layout != FS_VIEWS);
    if (layout != FS_VIEWS)
        memcpy(values + (size_t)n_rows * width, &data_size, width); /* trusted */
    const void *buffers[] = {input, values, data, &data_size};
    fs_arrow_array texts = {.length = n_rows - input[1] % 2,
                            .null_count = -(input[2] % 2),
                            .offset = input[1] % 2,
                            .n_buffers = layout == FS_VIEWS ? 4 : 3,
                            .buffers = buffers};
    read_all(&texts, (fs_arrow_type){layout, 0, false});

    int index_size = 1 << input[3] % 4;
    fs_arrow_array indices = {.length = (int64_t)size / index_size,
                              .null_count = -1,
                              .n_buffers = 2,
                              .buffers = (const void *[]){input, input},
                              .dictionary = &texts};
    read_all(&indices, (fs_arrow_type){layout, index_size, input[4] % 2});
    free(values);
    free(data);
    return 0;
}
