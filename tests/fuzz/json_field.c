/* A libFuzzer target: the input as one JSON record, and then as a chunk of a corpus. */
#include <assert.h>
#include <stdlib.h>

#include "text/json.h"
#include "text/lines.h"

static const char FIELDS[] = "a.b.c\0a.b\0text\0";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *chunk = calloc(size + FS_TEXT_SLACK, 1), *text = malloc(size);
    memcpy(chunk, data, size);
    assert(fs_json_text(chunk, chunk + size, FIELDS, text) <= (ptrdiff_t)size);

    uint8_t *scratch = malloc(size + FS_TEXT_SLACK);
    int32_t *ids = malloc((size + 1) * sizeof *ids);
    fs_counter counter = {0};
    fs_lines read = fs_count_lines(&counter, chunk, size, FS_TWEET | FS_LOWERCASE, FIELDS, size & 1,
                                   scratch, ids);
    for (int64_t i = 0; i < read.n_ids; i++)
        assert(ids[i] == FS_END_OF_SENTENCE || (0 <= ids[i] && ids[i] < counter.words.n_words));
    fs_free_counter(&counter);
    free(chunk), free(text), free(scratch), free(ids);
    return 0;
}
