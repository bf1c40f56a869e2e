/* Each instruction set's file includes this once, with LANES and WIDE_BYTES, and names it LOOPS. */
#include "chunk_loops.h"
#include "sum_loops.h"
#include "window_loops.h"

const fs_loops LOOPS = {split, look_up_chunks, add_rows, add_columns, pool_windows, add_logits};
