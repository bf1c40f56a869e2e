from libc.string cimport memcpy


cdef extern from "kernels/changes.h" nogil:
    void fs_find_change(const float *row, float *copy, int stride)
    void fs_merge_change(
        float *row, const float *local, const float *total, const float *axis, float along,
        float across, int stride,
    )


def copy_rows(
    const float[:, ::1] matrix, const int64_t[::1] rows, float[:, ::1] out, int n_threads
):
    cdef Py_ssize_t i
    for i in prange(rows.shape[0], nogil=True, num_threads=n_threads):
        memcpy(&out[i, 0], &matrix[rows[i], 0], matrix.shape[1] * sizeof(float))


def find_changes(
    const float[:, ::1] matrix, const int64_t[::1] rows, float[:, ::1] copies, int n_threads
):
    cdef Py_ssize_t i
    for i in prange(rows.shape[0], nogil=True, num_threads=n_threads):
        fs_find_change(&matrix[rows[i], 0], &copies[i, 0], matrix.shape[1])


def merge_changes(
    float[:, ::1] matrix, const int64_t[::1] rows, const float[:, ::1] local,
    const float[:, ::1] total, const float[::1] axis, const float[:, ::1] shares, int n_threads,
):
    cdef Py_ssize_t i
    for i in prange(rows.shape[0], nogil=True, num_threads=n_threads):
        fs_merge_change(
            &matrix[rows[i], 0], &local[i, 0], &total[i, 0], &axis[0], shares[0, i], shares[1, i],
            matrix.shape[1],
        )
