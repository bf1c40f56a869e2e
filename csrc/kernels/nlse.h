/* The sub-space model, one message at a time: p(y) is proportional to exp(Y . sum of sigmoid(S .
 * E[w])). With no hidden units it is the log-linear model, exp(Y . sum of E[w]). */
#ifndef FS_NLSE_H
#define FS_NLSE_H

#include "arena.h"
#include "losses.h"
#include "products.h"

/* Words that are gathered at once. A tweet is one group; a longer text is gathered twice. */
enum { WORD_GROUP = 48 };

typedef struct {
    const fs_nlse *data;
    const int32_t *ids;
    int64_t n_words;
    int width; /* of what is pooled */
    int pitch;
    float pool_scale;
    float *gathered;   /* the group's embeddings */
    float **words;     /* their rows */
    float **units;     /* rows of S */
    float *hidden;     /* [n_words][pitch] */
    float *word_steps; /* for the group's embeddings */
    float **steps;     /* their rows */
    float *pooled;
    float *pooled_step;
    float *logits;
} message;

static message take_message(arena *from, const fs_nlse *data) {
    message m = {.data = data, .width = data->n_hidden ? data->n_hidden : data->dim};
    m.pitch = data->n_hidden ? pitch_for(data->n_hidden) : data->stride;
    TAKE(from, m.word_steps, (size_t)WORD_GROUP * data->stride);
    TAKE(from, m.steps, WORD_GROUP);
    TAKE(from, m.gathered, (size_t)WORD_GROUP * data->stride);
    TAKE(from, m.words, WORD_GROUP);
    TAKE(from, m.units, data->n_hidden);
    TAKE(from, m.hidden, data->n_hidden ? (data->longest_message + DOT_ROWS) * m.pitch : 0);
    TAKE(from, m.pooled, m.pitch);
    TAKE(from, m.pooled_step, m.pitch);
    TAKE(from, m.logits, data->n_classes);
    return m;
}

static size_t nlse_workspace(const fs_nlse *data) {
    arena measure = {NULL, 0};
    take_message(&measure, data);
    return measure.used;
}

/* Copies the group of words that starts at `first` into padded rows. Returns its size. */
static int gather(const message *m, int64_t first) {
    const fs_nlse *data = m->data;
    int n = m->n_words - first < WORD_GROUP ? (int)(m->n_words - first) : WORD_GROUP;
    int dim = data->dim;
    for (int i = 0; i < n; i++) {
        float *restrict row = m->words[i] = m->gathered + (ptrdiff_t)i * data->stride;
        int32_t id = m->ids[first + i];
        if (id < 0)
            memset(row, 0, dim * sizeof(float));
        else
            memcpy(row, data->embeddings + (ptrdiff_t)id * dim, dim * sizeof(float));
        row[dim] = data->bias_input;
    }
    return n;
}

static void point_at_units(const message *m, float *subspace) {
    for (int j = 0; j < m->data->n_hidden; j++)
        m->units[j] = subspace + (ptrdiff_t)j * m->data->stride;
}

static void pool_activations(const message *m, int64_t first, int n) {
    float *hidden = m->hidden + first * m->pitch;
    dot_products(m->words, n, m->units, m->width, m->data->stride, hidden, &(prefetcher){0});
    for (int j = 0; j < m->pitch; j += LANES) {
        vec sum = {0};
        for (float *p = hidden + j; p < hidden + n * m->pitch; p += m->pitch) {
            vec activation = sigmoid(load(p));
            store(p, activation), sum += activation;
        }
        store(m->pooled + j, load(m->pooled + j) + m->pool_scale * sum);
    }
}

/* Leaves the activations, their pooled sum, and the logits. */
static message run_forward(const fs_nlse *data, void *workspace, fs_nlse_weights model,
                           int64_t index) {
    message m = take_message(&(arena){workspace, 0}, data);
    m.ids = data->ids + data->offsets[index],
    m.n_words = data->offsets[index + 1] - data->offsets[index];
    m.pool_scale = data->pool_scales ? data->pool_scales[index] : 1;
    point_at_units(&m, model.subspace);
    memset(m.pooled, 0, m.pitch * sizeof(float));
    for (int64_t first = 0; first < m.n_words; first += WORD_GROUP) {
        int n = gather(&m, first);
        if (data->n_hidden)
            pool_activations(&m, first, n);
        else
            for (int i = 0; i < n; i++) add_scaled(m.pooled, m.pool_scale, m.words[i], m.pitch);
    }

    for (int k = 0; k < data->n_classes; k++) {
        const float *weights = model.classes + (ptrdiff_t)k * (m.width + 1);
        float logit = data->bias_input * weights[m.width];
        for (int j = 0; j < m.width; j++) logit += weights[j] * m.pooled[j];
        m.logits[k] = logit;
    }
    return m;
}

static void nlse_forward(const fs_nlse *data, void *workspace, fs_nlse_weights model, int64_t index,
                         float *probabilities) {
    float largest;
    memcpy(probabilities, run_forward(data, workspace, model, index).logits,
           data->n_classes * sizeof(float));
    fs_softmaxf(probabilities, data->n_classes, &largest);
}

static void step_embedding(const message *m, int64_t word, const float *step, float *embeddings) {
    if (m->ids[word] < m->data->first_trained) return;
    float *restrict row = embeddings + (ptrdiff_t)m->ids[word] * m->data->dim;
    for (int j = 0, dim = m->data->dim; j < dim; j++) row[j] += step[j];
}

/* Takes the step of the pooled sum back through one group of words, to E and to S. */
static void step_group(const message *m, int64_t first, fs_nlse_weights model,
                       fs_nlse_weights target) {
    int n = m->n_words > WORD_GROUP ? gather(m, first) : (int)m->n_words;
    int stride = m->data->stride;
    float *hidden = m->hidden + first * m->pitch;
    for (float *p = hidden; p < hidden + n * m->pitch; p += m->pitch)
        for (int j = 0; j < m->pitch; j += LANES)
            store(p + j, load(m->pooled_step + j) * load(p + j) * (1.0f - load(p + j)));
    if (target.embeddings) {
        memset(m->word_steps, 0, (size_t)n * stride * sizeof(float));
        for (int i = 0; i < n; i++) m->steps[i] = m->word_steps + (ptrdiff_t)i * stride;
        point_at_units(m, model.subspace);
        add_product(m->steps, n, (factors){hidden, m->pitch, 1}, m->units, m->width, stride,
                    &(prefetcher){0});
        for (int i = 0; i < n; i++) step_embedding(m, first + i, m->steps[i], target.embeddings);
    }
    point_at_units(m, target.subspace);
    add_product(m->units, m->width, (factors){hidden, 1, m->pitch}, m->words, n, stride,
                &(prefetcher){0});
}

static double nlse_backward(const fs_nlse *data, void *workspace, fs_nlse_weights model,
                            int64_t index, float step, fs_nlse_weights target) {
    message m = run_forward(data, workspace, model, index);
    int width = m.width;
    float weight = data->weights ? data->weights[index] : 1;
    float *errors = m.logits;
    float loss = fs_errors(errors, data->n_classes, data->targets, index);

    memset(m.pooled_step, 0, m.pitch * sizeof(float));
    for (int k = 0; k < data->n_classes; k++) {
        ptrdiff_t row = (ptrdiff_t)k * (width + 1);
        float class_step = step * weight * errors[k];
        for (int j = 0; j < width; j++) m.pooled_step[j] += class_step * model.classes[row + j];
        for (int j = 0; j < width; j++) target.classes[row + j] += class_step * m.pooled[j];
        target.classes[row + width] += class_step * data->bias_input;
    }
    for (int j = 0; j < width; j++) m.pooled_step[j] *= m.pool_scale;

    if (data->n_hidden)
        for (int64_t first = 0; first < m.n_words; first += WORD_GROUP)
            step_group(&m, first, model, target);
    else if (target.embeddings)
        for (int64_t i = 0; i < m.n_words; i++)
            step_embedding(&m, i, m.pooled_step, target.embeddings);
    return (double)weight * loss;
}

#endif
