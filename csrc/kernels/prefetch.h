/* Fetches the rows that the next step needs, spread evenly over the arithmetic of this one.
 * Asked for in long bursts, they would fill the miss buffers and stall it. */
#ifndef FS_PREFETCH_H
#define FS_PREFETCH_H

#include "arena.h"
#include "vector.h"

typedef const void *line;
typedef uintptr_t line_vec __attribute__((vector_size(sizeof(vec))));

enum { LINE_LANES = sizeof(vec) / sizeof(line) };
enum { MAX_LINES = 8192 }; /* more would not stay in L2 */
/* A turn of an inner loop is worth a line with AVX-512. Narrower turns have no time to spare, so a
 * loop's lines are fetched before it. */
enum { FETCHES_IN_TURNS = LANES == 16 };
enum { WHOLE_LINE = 16 }; /* a pace of one line a turn */

/* A list of cache lines. Zeroed, it is empty. */
typedef struct {
    const line *next;
    const line *end;
    int pace;
    bool claims_lines;
} prefetcher;

/* One loop's part of that list. */
typedef struct {
    const line *next;
    ptrdiff_t step;
} loop_lines;

static line *take_line_list(arena *from, int max_turns) {
    return take(from, (size_t)(MAX_LINES + LINE_LANES + max_turns) * sizeof(line));
}

/* The lines are spread over about `n_turns` turns, but never more than one to a turn. */
INLINE prefetcher prefetch_rows(line *list, const line *rows, int n_rows, int row_bytes,
                                int64_t n_turns) {
    int n_lines = round_up(row_bytes, LINE_BYTES) / LINE_BYTES;
    line *end = list;
    line_vec steps;
    UNROLL
    for (int k = 0; k < LINE_LANES; k++) steps[k] = (uintptr_t)k * LINE_BYTES;
    for (int i = 0, n = min_int(n_rows, MAX_LINES / n_lines); i < n; i++, end += n_lines)
        for (int k = 0; k < n_lines; k += LINE_LANES) {
            line_vec some = steps + ((uintptr_t)rows[i] + (uintptr_t)k * LINE_BYTES);
            memcpy(end + k, &some, sizeof some);
        }
    bool is_behind = FETCHES_IN_TURNS || end - list >= n_turns;
    int pace = is_behind ? WHOLE_LINE : (int)(WHOLE_LINE * (end - list) / n_turns) + 1;
    return (prefetcher){.next = list, .end = end, .pace = pace};
}

INLINE void prefetch_into_l2(line address) { __builtin_prefetch(address, 0, 2); }

/* A line that will be written is best claimed from the other cores as it is fetched. Haswell
 * ignores that instruction, and it has been measured to pay in the AVX2 build only. */
#if LANES == 8
INLINE bool should_claim_lines(void) { return !__builtin_cpu_is("haswell"); }
INLINE void claim_line(line address) { __asm__ volatile("prefetchw (%0)" : : "r"(address)); }
#else
INLINE bool should_claim_lines(void) { return false; }
INLINE void claim_line(line address) { prefetch_into_l2(address); }
#endif

/* The last loop may get some stale addresses, which is harmless: a prefetch never faults. Later
 * ones ask for one line again and again, which is cheaper than a branch. */
INLINE loop_lines lines_for_loop(prefetcher *p, int n_turns) {
    static const line idle = &idle;
    const line *first = p->next;
    if ((uintptr_t)first >= (uintptr_t)p->end) return (loop_lines){&idle, 0};
    int n = (n_turns * p->pace + WHOLE_LINE - 1) / WHOLE_LINE;
    p->next += n;
    if (!FETCHES_IN_TURNS && p->claims_lines)
        for (int k = 0; k < n; k++) claim_line(first[k]);
    else if (!FETCHES_IN_TURNS)
        for (int k = 0; k < n; k++) prefetch_into_l2(first[k]);
    return (loop_lines){first, 1};
}

INLINE void prefetch_in_turn(loop_lines *lines) {
    if (!FETCHES_IN_TURNS) return;
    prefetch_into_l2(*lines->next);
    lines->next += lines->step;
}

#endif
