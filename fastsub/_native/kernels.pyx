"""The numerical half of the C core. `isa` is a place in `instruction_sets()`."""

import numpy as np

from cpython.pycapsule cimport PyCapsule_New
from cython.parallel cimport parallel, prange, threadid
from libc.errno cimport EINTR, EIO, errno
from libc.limits cimport INT_MAX
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memcpy
from posix.unistd cimport pread


cdef extern from *:
    """
    #ifdef _OPENMP
    #define FS_HAS_OPENMP 1
    #else
    #define FS_HAS_OPENMP 0
    #endif
    #define is_set(flag) __atomic_load_n(flag, __ATOMIC_RELAXED)
    #define take_next(counter) __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED)
    #ifdef __GLIBC__
    #include <malloc.h>
    #define limit_heap(n) (mallopt(M_MMAP_THRESHOLD, n), mallopt(M_TRIM_THRESHOLD, 2 * (n)))
    #else
    #define limit_heap(n)
    #endif
    """
    bint FS_HAS_OPENMP
    bint is_set(const uint8_t *flag) nogil
    int64_t take_next(int64_t *counter) nogil
    void limit_heap(int n_bytes)


ctypedef int (*hook)() noexcept nogil


cdef extern from "kernels/kernels.h" nogil:
    enum:
        FS_ROW_ALIGNMENT, FS_SVM_GROUP, FS_LOW_RANK_STRIP

    ctypedef enum fs_architecture:
        FS_CBOW, FS_SKIPGRAM, FS_CWINDOW, FS_STRUCTURED_SKIPGRAM

    ctypedef struct fs_corpus_type:
        pass

    ctypedef struct fs_rate_limits:
        pass

    ctypedef struct fs_part:
        pass

    ctypedef struct fs_alias:
        pass

    ctypedef struct fs_embedding:
        fs_architecture architecture
        float *input
        void *output
        int32_t n_words, n_types
        int dim, stride, n_slots, window, tile_size, max_repeats, group_size, n_draws, segment_size
        int max_pending_steps, n_hot, tiles_per_merge
        const int32_t *offsets
        float draw_weight, part_rate_scale, clip_source_at, clip_negative_at, least_share
        bint allows_bf16, has_half_outputs
        const fs_part *parts
        const int64_t *part_offsets
        const fs_alias *noise
        const int32_t *ids
        int64_t n_ids
        const fs_corpus_type *types
        uint64_t seed
        const int32_t *hot_words
        const fs_rate_limits *limits
        hook before_update

    ctypedef struct fs_tally:
        double loss
        int64_t n_pairs, n_tokens, n_dots, n_rows

    ctypedef struct fs_targets:
        const int32_t *columns
        const float *values
        const int64_t *offsets
        bint has_sigmoids

    ctypedef struct fs_nlse_weights:
        float *subspace
        float *classes
        float *embeddings

    ctypedef struct fs_nlse:
        const float *embeddings
        int dim, stride, n_hidden, n_classes
        int32_t first_trained
        float bias_input
        const int32_t *ids
        const int64_t *offsets
        int64_t longest_message
        const float *pool_scales
        fs_targets targets
        const float *weights

    ctypedef struct fs_lists:
        const int32_t *ids
        const int64_t *offsets

    ctypedef enum fs_svm_stage:
        FS_SVM_COUNT, FS_SVM_WEIGH, FS_SVM_MEASURE, FS_SVM_DESCEND

    ctypedef struct fs_svm_block:
        float *weights
        float *gains
        const float *counts
        const float *idf
        int32_t n_features

    ctypedef struct fs_svm:
        fs_lists terms, ngram_groups, group_ngrams
        const float *scales
        const float *costs
        const float *shares
        fs_targets targets
        int32_t first_machine
        int width
        fs_svm_block term_block, ngram_block
        float *bias
        float bias_gain
        float *duals
        float *curvatures
        int32_t *uses

    ctypedef struct fs_low_rank:
        fs_lists terms, ngram_groups, group_ngrams
        int32_t n_words
        int n_classes, width
        float *term_rows
        float *group_rows
        float *class_rows
        fs_targets targets
        const float *text_weights
        const float *kept_shares
        float margin, class_rate, damping, term_value, word_value
        float *floats
        float **pointers

    ctypedef struct fs_window:
        const float *embeddings
        int32_t n_words
        int dim, n_units, n_classes
        fs_lists words
        fs_targets targets
        const float *weights
        int batch_size
        int64_t max_tokens
        float word_dropout, unit_dropout

    ctypedef struct fs_adamw:
        float *weights
        float *gradient
        float *means
        float *squares
        int64_t size, n_steps
        float decay

    ctypedef struct fs_kernels:
        const char *name
        size_t (*embedding_workspace)(const fs_embedding *) noexcept nogil
        fs_tally (*train_segment)(
            const fs_embedding *, void *, int epoch, int64_t segment, float rate, float final_rate
        ) noexcept nogil
        fs_tally (*train_tile)(const fs_embedding *, void *, const int32_t *, float) noexcept nogil
        size_t (*nlse_workspace)(const fs_nlse *) noexcept nogil
        void (*nlse_forward)(
            const fs_nlse *, void *, fs_nlse_weights, int64_t message, float *out
        ) noexcept nogil
        double (*nlse_backward)(
            const fs_nlse *, void *, fs_nlse_weights, int64_t message, float step, fs_nlse_weights
        ) noexcept nogil
        void (*svm_stage)(const fs_svm *, fs_svm_stage, const int64_t *, int64_t) noexcept nogil
        void (*low_rank_steps)(
            const fs_low_rank *, const int64_t *texts, int64_t, const float *rates, uint64_t key
        ) noexcept nogil
        size_t (*window_workspace)(const fs_window *) noexcept nogil
        double (*window_gradient)(
            const fs_window *, void *, float *, const int64_t *texts, int, uint64_t key, float *
        ) noexcept nogil
        void (*adamw_step)(fs_adamw *, float rate) noexcept nogil
        double (*spin_fma)(int64_t rounds, float *sink) noexcept nogil

    const fs_kernels *fs_available_kernels(int rank)
    void fs_start_rows(const fs_embedding *, float shared, uint16_t output, int first, int last)
    void fs_build_alias(double *weights, int32_t n, fs_alias *table)


HAS_OPENMP = FS_HAS_OPENMP
ROW_ALIGNMENT = FS_ROW_ALIGNMENT


def instruction_sets():
    names = []
    while fs_available_kernels(len(names)) != NULL:
        names.append(fs_available_kernels(len(names)).name.decode())
    return names


def capsule(int isa):
    """The `fs_kernels` of a build, for the other extension to call."""
    return PyCapsule_New(<void *>fs_available_kernels(isa), "fs_kernels", NULL)


def spin_fma(int isa, int64_t rounds):
    cdef float sink = 0.5
    cdef double flops
    with nogil:
        flops = fs_available_kernels(isa).spin_fma(rounds, &sink)
    return flops


def return_freed_memory():
    """From now on, in the whole process. glibc would keep up to 64 MB of it for each thread."""
    limit_heap(1 << 21)


def aligned_zeros(shape, dtype):
    """Zeros that start on a cache line."""
    cdef size_t line = FS_ROW_ALIGNMENT * sizeof(float)
    n_bytes = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(n_bytes + line, np.uint8)
    cdef uint8_t[::1] view = raw
    start = -<uintptr_t>&view[0] % line
    return raw[start : start + n_bytes].view(dtype).reshape(shape)


cdef fs_lists as_lists(examples):
    """The caller keeps `examples`, and so its arrays, alive."""
    cdef const int32_t[::1] ids = examples.ids
    cdef const int64_t[::1] offsets = examples.offsets
    return fs_lists(&ids[0], &offsets[0])


cdef fs_targets as_targets(matrix, bint has_sigmoids):
    """Likewise, of a `TargetMatrix`."""
    cdef const int32_t[::1] columns = matrix.columns
    cdef const float[::1] values = matrix.values
    cdef const int64_t[::1] offsets = matrix.offsets
    return fs_targets(&columns[0], &values[0], &offsets[0], has_sigmoids)


include "changes.pxi"
include "embedding.pxi"
include "lists.pxi"
include "low_rank.pxi"
include "nlse.pxi"
include "svm.pxi"
include "window.pxi"
