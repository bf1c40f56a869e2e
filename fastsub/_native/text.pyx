"""The text half of the C core. One extension, so that the tokenizer is built once."""

import numpy as np

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_DecodeUTF8
from cython.parallel cimport prange, threadid
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

include "buffer.pxi"
include "strings.pxi"
include "source.pxi"
include "tokenizer.pxi"
include "vocabulary.pxi"
include "subwords.pxi"
include "counter.pxi"
include "features.pxi"
include "keys.pxi"
include "word_vectors.pxi"
include "table.pxi"
include "arrow.pxi"
include "top.pxi"
include "pass.pxi"
include "records.pxi"
include "spans.pxi"
include "tagger.pxi"
