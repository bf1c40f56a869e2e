cdef extern from "inference/pass.h" nogil:
    enum:
        FS_LARGEST_CACHE

    ctypedef struct fs_layout:
        pass

    ctypedef struct fs_cache:
        pass

    ctypedef struct fs_scratch:
        pass

    fs_layout *fs_make_layout(const fs_table **tables, int n_tables, int n_lanes)
    void fs_free_layout(fs_layout *)
    fs_cache *fs_make_cache(size_t size)
    size_t fs_bytes_asked(const fs_cache *)
    void fs_free_cache(fs_cache *)
    fs_scratch *fs_make_scratch(const fs_layout *)
    void fs_free_scratch(fs_scratch *)
    size_t fs_scratch_bytes(const fs_scratch *)
    bint fs_run_pass(fs_scratch *, fs_cache *, int rules, fs_input *, int n_texts, double **logits)


cdef extern from "inference/head.h" nogil:
    double fs_softmax(double *logits, int n, double *largest)
    void fs_sigmoids(double *logits, int n)
    void fs_tree_softmax(double *logits, int n, const int32_t *splits, double padding)
    int32_t fs_likeliest(const double *logits, const double *shifts, int n)


cdef enum Output:
    LOGITS, SOFTMAX, SIGMOIDS, TREE, PADDED_TREE, CHOICES

cdef dict OUTPUTS = {
    "logits": LOGITS, "softmax": SOFTMAX, "sigmoids": SIGMOIDS, "tree": TREE,
    "padded tree": PADDED_TREE,
}
cdef double PADDING = 1e-5  # fastText adds it to a probability before it takes the logarithm
FASTTEXT_PADDING = PADDING

cdef enum:
    SMALLEST_CACHE = 1 << 18  # serves a few calls on short texts, and costs no time to make
    CACHE_LIFETIME = 8  # a full cache is replaced once it was asked for this many times its size
    LARGEST_KEPT_SCRATCH = 1 << 20  # bytes that long texts have left it with
    USUAL_KEPT_SCRATCHES = 16
    LOGITS_A_TURN = 4096


ctypedef struct Job:  # of one table
    Output output
    int n_classes
    double *rows
    int32_t *choices
    const double *shifts
    const int32_t *splits


@cython.final
cdef class Cache:
    cdef fs_cache *cache
    cdef size_t size
    cdef int rules
    cdef int n_calls  # that are using it

    def __cinit__(self, size_t size, int rules):
        self.cache, self.size, self.rules = fs_make_cache(size), size, rules
        if self.cache == NULL:
            raise MemoryError

    def __dealloc__(self):
        fs_free_cache(self.cache)


@cython.final
cdef class Scratch:
    """One thread's room to work in."""

    cdef fs_scratch *room
    cdef double **logits  # for each table
    cdef fs_buffer rows  # of logits that are only chosen from
    cdef bint has_failed

    def __dealloc__(self):
        fs_free_scratch(self.room)
        free(self.logits)
        free(self.rows.data)


@cython.final
@cython.no_gc_clear
cdef class Pass:
    """Runs some tables on texts. Threads may share one, and then share its cache."""

    cdef fs_layout *layout
    cdef tuple tables
    cdef int n_tables, n_logits
    cdef size_t largest_cache
    cdef Cache cache, last_cache
    cdef list spare  # scratches

    def __init__(self, tables, int n_lanes, size_t largest_cache=FS_LARGEST_CACHE // 2):
        """`largest_cache` is a power of two, from 512 bytes. Several tables get twice that."""
        self.tables, self.spare = tuple(tables), []
        self.n_tables = len(self.tables)
        self.largest_cache = largest_cache * min(2, self.n_tables)
        cdef Buffer memory = Buffer.__new__(Buffer)
        cdef const fs_table **each = <const fs_table **>memory.reserve(
            self.n_tables * sizeof(fs_table *)
        )
        cdef Table table
        for i, table in enumerate(self.tables):
            each[i] = &table.table
            self.n_logits += table.table.n_classes
        self.layout = fs_make_layout(each, self.n_tables, n_lanes)
        if self.layout == NULL:
            raise MemoryError

    def __dealloc__(self):
        self.spare = None  # they refer to the layout
        fs_free_layout(self.layout)

    def predict(self, Source texts, output, int n_threads):
        """Of its one table. `output` is one of `OUTPUTS`, which gives a row for each text. Or it is
        an array of shifts, which gives the class whose logit plus its shift is the largest."""
        cdef Job job
        answers = self.prepare(&job, 0, output, texts.n_texts)
        self.run(texts, texts.first_rules(), &job, 1, n_threads)
        return answers

    def predict_each(self, Source texts, int rules, outputs, int n_threads):
        """The same for each table. It reads the texts by these rules, in place of their own."""
        cdef Buffer memory = Buffer.__new__(Buffer)
        cdef Job *jobs = <Job *>memory.reserve(self.n_tables * sizeof(Job))
        answers = [
            self.prepare(jobs + i, i, outputs[i], texts.n_texts) for i in range(self.n_tables)
        ]
        self.run(texts, rules, jobs, self.n_tables, n_threads)
        return answers

    def top_of_one(self, text, int rules, output, int k, double threshold, tuple labels):
        """A tuple of one text's likeliest labels, and an array of their probabilities."""
        cdef Job job = self.job_for(0, OUTPUTS[output])
        cdef Buffer memory = Buffer.__new__(Buffer)
        job.rows = <double *>memory.reserve(job.n_classes * sizeof(double) + k * sizeof(int32_t))
        cdef int32_t *best = <int32_t *>(job.rows + job.n_classes)
        self.run(Texts((text,), rules), rules, &job, 1, 1)
        cdef int i, n_found = fs_top(job.rows, job.n_classes, k, threshold, best)
        array = np.empty(n_found)
        cdef double *probabilities = <double *>address_of(array)
        for i in range(n_found):
            probabilities[i] = job.rows[best[i]]
        return tuple([labels[best[i]] for i in range(n_found)]), array

    cdef prepare(self, Job *job, int number, output, Py_ssize_t n_texts):
        """Returns the array that the job will fill."""
        if isinstance(output, str):
            job[0] = self.job_for(number, OUTPUTS[output])
            answers = np.empty((n_texts, job.n_classes))
            job.rows = <double *>address_of(answers)
        else:
            job[0], answers = self.job_for(number, CHOICES), np.empty(n_texts, np.int32)
            job.choices = <int32_t *>address_of(answers)
            job.shifts = <const double *>address_of(output)
        return answers

    cdef Job job_for(self, int number, Output output) except *:
        cdef Table table = self.tables[number]
        cdef Job job = Job(output, table.table.n_classes, NULL, NULL, NULL, NULL)
        if output in (TREE, PADDED_TREE):
            job.splits = &table.splits[0, 0]
        return job

    cdef Cache cache_for(self, Source texts, int rules):
        """A cache starts small. A large one is replaced so that it follows what texts are about,
        but not while the one before is still in use, so that callers cannot pile them up."""
        cdef Cache cache = self.cache
        cdef size_t size = self.largest_cache, n_bytes = texts.n_bytes
        if self.last_cache is not None and self.last_cache.n_calls == 0:
            self.last_cache = None
        if cache is None or rules not in (cache.rules, ANY_RULES):
            if 4 * n_bytes < SMALLEST_CACHE:
                size = min(size, <size_t>SMALLEST_CACHE)
        elif cache.size < size:
            if fs_bytes_asked(cache.cache) + 4 * n_bytes < cache.size:
                return cache
        elif fs_bytes_asked(cache.cache) < CACHE_LIFETIME * size or self.last_cache is not None:
            return cache
        self.last_cache, self.cache = cache, Cache.__new__(Cache, size, rules)
        return self.cache

    cdef Scratch take_scratch(self):
        if self.spare:
            return self.spare.pop()
        cdef Scratch scratch = Scratch.__new__(Scratch)
        scratch.room = fs_make_scratch(self.layout)
        scratch.logits = <double **>calloc(self.n_tables, sizeof(double *))
        if scratch.room == NULL or scratch.logits == NULL:
            raise MemoryError
        return scratch

    cdef int run(self, Source texts, int rules, Job *jobs, int n_jobs, int n_threads) except -1:
        if texts.n_texts == 0:
            return 0
        if n_jobs != self.n_tables:
            raise ValueError("a pass of several tables answers through `predict_each`")
        cdef list scratches = [self.take_scratch() for _ in range(n_threads)]
        cdef PyObject **by_thread = PySequence_Fast_ITEMS(scratches)
        cdef Cache cache = self.cache_for(texts, rules)
        cdef Py_ssize_t first, n_texts = texts.n_texts
        cdef int n = min(texts.turn_length(), 1 + LOGITS_A_TURN // self.n_logits)
        cache.n_calls += 1
        with nogil:
            if n_threads == 1:
                for first from 0 <= first < n_texts by n:
                    self.answer(texts, first, n, jobs, cache, <Scratch>by_thread[0])
            else:
                for first in prange(0, n_texts, n, num_threads=n_threads, schedule="dynamic"):
                    self.answer(texts, first, n, jobs, cache, <Scratch>by_thread[threadid()])
        cache.n_calls -= 1
        cdef Scratch scratch
        cdef int n_kept = max(n_threads, USUAL_KEPT_SCRATCHES)
        for scratch in scratches:
            if scratch.has_failed:
                raise MemoryError
            if fs_scratch_bytes(scratch.room) < LARGEST_KEPT_SCRATCH and len(self.spare) < n_kept:
                self.spare.append(scratch)
        return 0

    cdef void answer(
        self, Source texts, Py_ssize_t first, int n_texts, Job *jobs, Cache cache, Scratch scratch
    ) noexcept nogil:
        cdef fs_input inputs[FS_MAX_RUN]
        cdef int i
        n_texts = min(n_texts, texts.n_texts - first)
        for i in range(n_texts):
            texts.open_input(first + i, inputs + i)
        cdef size_t n_bytes = <size_t>n_texts * self.n_logits * sizeof(double)
        cdef double *spare_rows = <double *>fs_reserve(&scratch.rows, n_bytes)
        scratch.has_failed |= spare_rows == NULL
        for i in range(0 if scratch.has_failed else self.n_tables):
            if jobs[i].output == CHOICES:
                scratch.logits[i] = spare_rows
                spare_rows += n_texts * jobs[i].n_classes
            else:
                scratch.logits[i] = jobs[i].rows + first * jobs[i].n_classes
        scratch.has_failed = scratch.has_failed or not fs_run_pass(
            scratch.room, cache.cache, cache.rules, inputs, n_texts, scratch.logits
        )
        for i in range(0 if scratch.has_failed else self.n_tables):
            apply_head(jobs + i, scratch.logits[i], first, n_texts)


cdef void apply_head(const Job *job, double *row, Py_ssize_t first, int n_texts) noexcept nogil:
    cdef int i
    cdef double largest
    for i in range(n_texts):
        if job.output == CHOICES:
            job.choices[first + i] = fs_likeliest(row, job.shifts, job.n_classes)
        elif job.output == SOFTMAX:
            fs_softmax(row, job.n_classes, &largest)
        elif job.output == SIGMOIDS:
            fs_sigmoids(row, job.n_classes)
        elif job.output == TREE:
            fs_tree_softmax(row, job.n_classes, job.splits, 0)
        elif job.output == PADDED_TREE:
            fs_tree_softmax(row, job.n_classes, job.splits, PADDING)
        row += job.n_classes
