/* The least that a classifier by look-up can do: split at spaces, hash each chunk, and add one row
 * of a table that fits in a cache. It has no tokenizer, and verifies nothing. */
#include <stdint.h>
#include <string.h>

enum { WIDTH = 4, N_BITS = 16 };

/* `text` has a line feed after each line, and 8 spare bytes at its end. */
void split_hash_add(const uint8_t *text, int64_t length, const float *rows, float *sums) {
    for (const uint8_t *p = text, *end = text + length; p < end; sums += WIDTH) {
        float own[WIDTH] = {0};
        do {
            uint64_t hash = 0, bytes, spaces;
            int n_bytes;
            do {
                memcpy(&bytes, p, sizeof bytes);
                spaces = (bytes - 0x2121212121212121u) & ~bytes & 0x8080808080808080u;
                n_bytes = spaces ? __builtin_ctzll(spaces) / 8 : 8;
                hash = (hash ^ (bytes & (((spaces & -spaces) >> 7) - 1))) * 0x9E3779B97F4A7C15u;
                p += n_bytes;
            } while (!spaces);
            for (int j = 0; j < WIDTH; j++) own[j] += rows[(hash >> (64 - N_BITS)) * WIDTH + j];
        } while (*p++ != '\n');
        memcpy(sums, own, sizeof own);
    }
}
