/* The numerical kernels: one source, built once for each instruction set. */
#ifndef FS_KERNELS_H
#define FS_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Rows are padded with zeros to a multiple of this many values: in float32, one cache line. */
enum { FS_ROW_ALIGNMENT = 16 };

typedef enum { FS_CBOW, FS_SKIPGRAM, FS_CWINDOW, FS_STRUCTURED_SKIPGRAM } fs_architecture;

/* What an id of the corpus stands for. */
typedef struct {
    int32_t word;    /* its row in the matrices, or -1 */
    uint32_t keep;   /* subsampling keeps it if a 31-bit draw is below this */
    uint32_t centre; /* below this too, a skip-gram predicts its context; else it is only context */
} fs_corpus_type;

/* One column of Walker's alias table, from which negatives are drawn. */
typedef struct {
    uint32_t threshold;
    int32_t alias;
} fs_alias;

typedef struct {
    float input;
    float output;
    int32_t hot_place; /* in hot_words, or -1 */
} fs_rate_limits;

/* A row of the input matrix that a word's vector has a part of. */
typedef struct {
    int32_t row;
    float weight;
    float rate_limit; /* many words change a common n-gram's row, even in one tile */
} fs_part;

typedef struct {
    fs_architecture architecture;
    float *input;          /* [n_words, and then the rows of n-grams][stride] */
    void *output;          /* [n_words][n_slots][stride] */
    bool has_half_outputs; /* float16, as in training, or else float32, as in skipgram_step */
    int32_t n_words;
    int dim; /* past it, rows are zeros */
    int stride;
    int n_slots;
    int window;
    const int32_t *offsets; /* the structured models' context position for each slot */

    /* With sub-words, a word's input is the sum of its parts, one being the word's row. A hot word
     * has no other. NULL without sub-words. */
    const fs_part *parts;
    const int64_t *part_offsets; /* [n_words + 1] */
    float part_rate_scale;       /* the parts' learning rate, over the outputs' */

    int tile_size;         /* tokens that share their negatives */
    int max_repeats;       /* a tile ends before a word would occur more often than this */
    int group_size;        /* over 1 only in a structured skip-gram: see group_by_word */
    int n_draws;           /* negatives drawn for each batch of a tile */
    float draw_weight;     /* how many of a pair's negatives each draw stands for */
    bool allows_bf16;      /* a build with bfloat16 may use it for the negatives' products */
    const fs_alias *noise; /* [n_words] */

    /* Each use of a word in each slot is a step for its input. Too many at once overshoot, so a
     * structured skip-gram moves the input between slots, before more than this many add up. */
    int max_pending_steps;
    /* The rate is lowered for a batch whose negatives would move a row further than these. */
    float clip_source_at;
    float clip_negative_at;

    const int32_t *ids; /* -1 ends a sentence; an id past n_types is skipped */
    int64_t n_ids;
    const fs_corpus_type *types;
    int32_t n_types;
    int segment_size; /* in ids */
    uint64_t seed;

    /* Under Hogwild, many workers change a frequent word's rows at once, each from stale values,
     * and their changes would add up to too much. So its learning rates have a ceiling. NULL if no
     * word needs one. */
    const fs_rate_limits *limits; /* [n_words] */
    /* The hottest words would also keep the cores waiting for each other's cache lines. Each worker
     * trains a private copy of those, and merges it every few tiles. */
    int n_hot;
    int tiles_per_merge;
    float least_share;        /* of a copy's change that is merged, whatever its limits */
    const int32_t *hot_words; /* [n_hot] */

    /* If set, runs between reading rows and writing them. A yield here makes a few cores see
     * rows as stale as many cores would. */
    int (*before_update)(void);
} fs_embedding;

typedef struct {
    double loss;
    int64_t n_pairs;  /* predictions that the loss sums over */
    int64_t n_tokens; /* the centres that were left after subsampling */
    int64_t n_dots;   /* dot products with an output row; each brings two updates */
    int64_t n_rows;   /* output rows read and written */
} fs_tally;

/* A sparse row of weights a text: `values[j]` in `columns[j]`, for j from `offsets[text]` up to
 * `offsets[text + 1]`. No row has a column twice. */
typedef struct {
    const int32_t *columns;
    const float *values;
    const int64_t *offsets;
    bool has_sigmoids; /* in place of a softmax */
} fs_targets;

/* A model and its gradient have the same shape. With no hidden units the model is log-linear, and Y
 * has a column for each dimension of E. */
typedef struct {
    float *subspace;   /* [n_hidden][stride]: S, then the hidden bias in column `dim` */
    float *classes;    /* [n_classes][(n_hidden or dim) + 1]: Y, then the class bias */
    float *embeddings; /* [V][dim], for the gradient of E; NULL if E is fixed */
} fs_nlse_weights;

typedef struct {
    const float *embeddings; /* [V][dim] */
    int dim;
    int stride;
    int n_hidden;
    int n_classes;
    int32_t first_trained; /* earlier rows of E get no gradient */
    float bias_input;      /* 1, or 0 for a model with no biases */

    const int32_t *ids; /* -1 is an unknown word */
    const int64_t *offsets;
    int64_t longest_message;
    const float *pool_scales; /* [n_messages], multiplies the sum over words; NULL for 1 */
    fs_targets targets;
    const float *weights; /* [n_messages]; NULL for 1 */
} fs_nlse;

/* List `i` is ids[offsets[i]] up to ids[offsets[i + 1]]. An id of -1 is unknown. */
typedef struct {
    const int32_t *ids;
    const int64_t *offsets;
} fs_lists;

enum { FS_SVM_GROUP = 16 }; /* the most machines that train together */

/* In this order, the last one again and again. FS_SVM_WEIGH runs once, and takes no texts. */
typedef enum { FS_SVM_COUNT, FS_SVM_WEIGH, FS_SVM_MEASURE, FS_SVM_DESCEND } fs_svm_stage;

typedef struct {
    float *weights;      /* [1 + n_features][width], zeroed */
    float *gains;        /* likewise */
    const float *counts; /* [n_features], in the training texts */
    const float *idf;    /* [n_features]; 0 where the count is */
    int32_t n_features;
} fs_svm_block;

typedef struct {
    fs_lists terms;        /* of each text of a call, in its order */
    fs_lists ngram_groups; /* likewise: each is a known word's character n-grams, or a single one */
    fs_lists group_ngrams; /* the n-grams of each group */
    const float *scales;   /* [n_texts][2]: of its terms, and of its n-grams */
    const float *costs;    /* [n_texts]: C, above 0 */
    fs_targets targets;    /* how far each text is a positive one, for each machine */
    int32_t first_machine; /* the first column of the targets that is for this group */
    int width;             /* the machines: 1, 4, 8 or FS_SVM_GROUP */
    fs_svm_block term_block;
    fs_svm_block ngram_block;
    const float
        *shares; /* for each text of a call of FS_SVM_DESCEND, how much of its step to take */
    float *bias; /* [width] */
    float bias_gain;
    float *duals;      /* [n_texts][width], zeroed */
    float *curvatures; /* likewise */
    int32_t *uses;     /* [1 + n-grams], zeroed */
} fs_svm;

enum { FS_LOW_RANK_STRIP = 64 };

/* `low_rank.h` describes the rows. No list has an unknown id. */
typedef struct {
    fs_lists terms; /* these three are as in `fs_svm` */
    fs_lists ngram_groups;
    fs_lists group_ngrams;
    int32_t n_words; /* the first groups; the single n-grams follow in their order */
    int n_classes;
    int width; /* of every row: a multiple of FS_LOW_RANK_STRIP */
    float *term_rows;
    float *group_rows; /* a word's holds only what it adds to its n-grams' */
    float *class_rows; /* each ends in two zeros; rows of zeros pad them to FS_ROW_ALIGNMENT */
    fs_targets targets;
    const float *text_weights; /* [n_texts] */
    const float *kept_shares;  /* [n_texts]: the chance that a step sees each word or term */
    float margin;              /* by which the true class's logit should lead */
    float class_rate;          /* as a share of the features' */
    float damping;             /* what AdaGrad's sums start from */
    float term_value;
    float word_value; /* an n-gram's is 1 */
    float *floats;    /* room for four rows, and a logit for each of `class_rows` */
    float **pointers; /* room for a text's terms, groups and n-grams, and one more */
} fs_low_rank;

/* Its weights are one array. S comes first, [dim + 1][3 * n_units], with the biases last. Y is
 * [n_classes][2 * n_units + FS_ROW_ALIGNMENT]: for the maxima, the means, and then the bias. */
typedef struct {
    const float *embeddings; /* [n_words][dim] */
    int32_t n_words;
    int dim;
    int n_classes;
    int n_units;    /* a multiple of FS_ROW_ALIGNMENT */
    fs_lists words; /* of each text */
    fs_targets targets;
    const float *weights; /* [n_texts] */
    int batch_size;
    int64_t max_tokens; /* in a batch */
    float word_dropout;
    float unit_dropout;
} fs_window;

typedef struct {
    float *weights;
    float *gradient;
    float *means;
    float *squares;
    int64_t size; /* a multiple of FS_ROW_ALIGNMENT */
    int64_t n_steps;
    float decay;
} fs_adamw;

enum { FS_ORTHOGRAPHIC_FEATURES = 7, FS_ORTHOGRAPHIC_DIM = 32 };

/* A token's inputs are its word's, and then those of any orthographic features. Each matrix of
 * weights has a row for each of its inputs, padded as rows are. */
typedef struct {
    float scale; /* multiplies the words' vectors */
    int dim;
    int word_dim;
    int window; /* tokens on each side */
    int n_units;
    int unit_stride;
    int n_tags;
    int tag_stride;
    const float *subspace;    /* [dim][word_dim, padded]; NULL if a vector is the word's inputs */
    const float *orthography; /* [buckets][FS_ORTHOGRAPHIC_DIM], or NULL */
    const float *hidden;      /* [inputs][2 * window + 1][unit_stride] */
    const float *hidden_bias; /* [unit_stride] */
    const float *tags;        /* [n_units][tag_stride] */
    const float *intercept;   /* [tag_stride] */
} fs_tagger_network;

typedef struct {
    float *row;          /* [2 * window + 1][unit_stride], to fold it into */
    const float *vector; /* [dim], or NULL */
    int32_t buckets[FS_ORTHOGRAPHIC_FEATURES];
} fs_new_token;

typedef struct {
    const float *row;
    int before; /* how many of its neighbours its window has */
    int after;  /* likewise */
} fs_window_token;

/* A workspace belongs to one thread. It starts out zeroed, and is aligned as a row is. */
typedef struct {
    const char *name;

    size_t (*embedding_workspace)(const fs_embedding *);
    /* Trains on one segment of ids, while the learning rate falls from `rate` to `final_rate`. */
    fs_tally (*train_segment)(const fs_embedding *, void *workspace, int epoch, int64_t segment,
                              float rate, float final_rate);
    /* Trains on all the ids as one tile, with these negatives. Needs no `types` or `noise`. */
    fs_tally (*train_tile)(const fs_embedding *, void *workspace, const int32_t *negatives,
                           float rate);

    size_t (*nlse_workspace)(const fs_nlse *);
    void (*nlse_forward)(const fs_nlse *, void *workspace, fs_nlse_weights model, int64_t message,
                         float *probabilities);
    /* Adds `step` times a message's gradient to `target`, which may be the model itself.
     * Returns its weighted loss. */
    double (*nlse_backward)(const fs_nlse *, void *workspace, fs_nlse_weights model,
                            int64_t message, float step, fs_nlse_weights target);

    void (*svm_stage)(const fs_svm *, fs_svm_stage, const int64_t *texts, int64_t n_texts);
    /* Takes a step on each text, at its rate. `key` decides what is dropped. */
    void (*low_rank_steps)(const fs_low_rank *, const int64_t *texts, int64_t n_texts,
                           const float *rates, uint64_t key);

    size_t (*window_workspace)(const fs_window *);
    /* Adds the gradient of a batch's mean weighted loss, and returns its summed weighted loss.
     * `key` decides what is dropped. */
    double (*window_gradient)(const fs_window *, void *workspace, float *weights,
                              const int64_t *texts, int n_texts, uint64_t key, float *gradient);
    /* Moves the weights, and clears the gradient. */
    void (*adamw_step)(fs_adamw *, float rate);

    size_t (*tagger_workspace)(const fs_tagger_network *);
    void (*fold_tokens)(const fs_tagger_network *, void *workspace, const fs_new_token *, int n);
    /* It also reads the tokens around these n that their windows have. */
    void (*choose_tags)(const fs_tagger_network *, void *workspace, const fs_window_token *, int n,
                        int32_t *tags);

    /* Runs independent multiply-adds, for measuring the peak. Returns how many flops. */
    double (*spin_fma)(int64_t rounds, float *sink);
} fs_kernels;

/* The builds that this CPU can run, fastest first. NULL past the last. */
const fs_kernels *fs_available_kernels(int rank);

/* Starts the input rows from `first` up to `last`, near `shared`, and fills their words' outputs
 * with one float16. */
void fs_start_rows(const fs_embedding *, float shared, uint16_t output_value, int32_t first,
                   int32_t last);
/* Fills an alias table from weights whose mean is 1, and overwrites them. */
void fs_build_alias(double *weights, int32_t n, fs_alias *table);

#endif
