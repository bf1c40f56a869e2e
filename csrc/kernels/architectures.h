/* One tile of training, for each architecture. A tile is a mini-batch: its gradients come from the
 * rows as they were when it began, or in a structured skip-gram, every `slots_a_step` slots. */
#ifndef FS_ARCHITECTURES_H
#define FS_ARCHITECTURES_H

#include "worker.h"

INLINE bool reaches(const token *t, int offset) {
    return -t->before <= offset && offset <= t->after;
}

/* Lists a tile's output rows in one slot, for prefetching. Returns the end of the list. */
static float **list_outputs(const worker *w, const tile *t, int slot, float **list) {
    ptrdiff_t at = (ptrdiff_t)slot * w->model->stride;
    for (int k = 0; t->n_tokens && k < w->model->n_draws; k++)
        *list++ = t->negatives[k].output + at;
    for (int i = 0; i < t->n_context; i++) *list++ = t->context[i].output + at;
    return list;
}

/* Lists the rows that a tile's first step needs. */
static float **list_first_rows(const worker *w, const tile *t, float **list) {
    for (int i = 0; i < t->n_context; i++) *list++ = t->context[i].input;
    for (int slot = 0; slot * w->model->stride < w->batch.length; slot++)
        list = list_outputs(w, t, slot, list);
    return list;
}

INLINE void begin_batch(worker *w, const tile *t, int slot) {
    batch *b = &w->batch;
    b->n_sources = b->n_pairs = 0;
    for (int k = 0; k < b->n_negatives; k++)
        b->negatives[k] = t->negatives[k].output + (ptrdiff_t)slot * w->model->stride;
}

INLINE float *source_of(const worker *w, int source) {
    return w->sources + (ptrdiff_t)source * w->batch.length;
}
INLINE float *change_of(const worker *w, int source) {
    return w->source_changes + (ptrdiff_t)source * w->batch.length;
}

/* Writes the pair in any case, and keeps it if it is `real`: a branch here would be mispredicted.
 */
INLINE void add_pair(worker *w, int source, const token *target, int slot, bool real) {
    batch *b = &w->batch;
    b->pair_sources[b->n_pairs] = source_of(w, source);
    b->pair_changes[b->n_pairs] = change_of(w, source);
    b->targets[b->n_pairs] = target->output + (ptrdiff_t)slot * w->model->stride;
    b->target_draws[b->n_pairs] = target->draws;
    b->target_shares[b->n_pairs] = target->output_share;
    b->n_pairs += real;
    w->pair_counts[source] += real;
}

/* Sources that are in no pair stay out of the products. */
static void run_batch(worker *w, int n_sources, float rate, float **next_rows_end) {
    batch *b = &w->batch;
    for (int i = 0; i < n_sources; i++) {
        b->sources[b->n_sources] = source_of(w, i);
        b->source_changes[b->n_sources] = change_of(w, i);
        b->source_weights[b->n_sources] = w->pair_counts[i];
        b->n_sources += w->pair_counts[i] > 0;
        w->pair_counts[i] = 0;
    }
    contrast(b, rate, w->next_rows, (int)(next_rows_end - w->next_rows), w->model->stride,
             w->model->before_update, &w->tally);
}

/* In a skip-gram the sources are the tile's distinct words: a repeated word has the same negative
 * terms each time, so they are computed once and weighted. */
static void read_words(worker *w, const tile *t) {
    for (int i = 0; i < t->n_words; i++) {
        float *source = source_of(w, i), *change = change_of(w, i);
        const float *input = t->first_uses[i]->input;
        for (int at = 0, length = w->batch.length; at < length; at += LANES)
            store(source + at, load(input + at)), store(change + at, (vec){0});
    }
}

INLINE void update_input(const worker *w, const token *t, const float *change) {
    add_scaled(t->input, t->input_share, change, w->model->stride);
}

static void update_words(worker *w, const tile *t) {
    for (int i = 0; i < t->n_words; i++) update_input(w, t->first_uses[i], change_of(w, i));
}

static void update_and_read_words(worker *w, const tile *t) {
    for (int i = 0; i < t->n_words; i++) {
        float *source = source_of(w, i), *change = change_of(w, i);
        float *input = t->first_uses[i]->input, share = t->first_uses[i]->input_share;
        for (int at = 0, length = w->batch.length; at < length; at += LANES) {
            vec moved = load(input + at) + share * load(change + at);
            store(input + at, moved), store(source + at, moved), store(change + at, (vec){0});
        }
    }
}

static void train_structured_skipgram(worker *w, const tile *t, const tile *next, float rate) {
    const fs_embedding *model = w->model;
    read_words(w, t);
    for (int slot = 0; slot < model->n_slots; slot++) {
        if (slot && slot % model->slots_a_step == 0) update_and_read_words(w, t);
        int offset = model->offsets[slot];
        begin_batch(w, t, slot);
        for (const token *centre = t->tokens; centre < t->tokens + t->n_tokens; centre++) {
            bool real = reaches(centre, offset);
            add_pair(w, centre->source, centre + real * offset, slot, real);
        }
        run_batch(w, t->n_words, rate,
                  slot + 1 < model->n_slots ? list_outputs(w, t, slot + 1, w->next_rows)
                                            : list_first_rows(w, next, w->next_rows));
    }
    update_words(w, t);
}

static void train_skipgram(worker *w, const tile *t, const tile *next, float rate) {
    read_words(w, t);
    begin_batch(w, t, 0);
    for (const token *centre = t->tokens; centre < t->tokens + t->n_tokens; centre++)
        for (int offset = -centre->before; offset <= centre->after; offset++)
            add_pair(w, centre->source, centre + offset, 0, offset != 0);
    run_batch(w, t->n_words, rate, list_first_rows(w, next, w->next_rows));
    update_words(w, t);
}

/* Here the source is the mean of a token's context. As in word2vec, each word of the context then
 * takes the whole change, not its share. */
static void train_cbow(worker *w, const tile *t, const tile *next, float rate) {
    int length = w->batch.length;
    begin_batch(w, t, 0);
    for (int i = 0; i < t->n_tokens; i++) {
        const token *centre = t->tokens + i;
        int n_context = centre->before + centre->after;
        float *mean = source_of(w, i), *change = change_of(w, i),
              share = 1.0f / (float)(n_context + !n_context);
        for (int k = 0; k < n_context; k++)
            w->rows[k] = centre[k - centre->before + (k >= centre->before)].input;
        for (int at = 0; at < length; at += LANES) {
            vec sum = {0};
            for (int k = 0; k < n_context; k++) sum += load(w->rows[k] + at);
            store(mean + at, sum * share), store(change + at, (vec){0});
        }
        add_pair(w, i, centre, 0, n_context > 0);
    }
    run_batch(w, t->n_tokens, rate, list_first_rows(w, next, w->next_rows));
    for (int i = 0; i < t->n_tokens; i++) {
        const token *centre = t->tokens + i;
        for (int k = 0; k < centre->before + centre->after; k++)
            update_input(w, centre + k - centre->before + (k >= centre->before), change_of(w, i));
    }
}

/* Here the source is a token's context, side by side, with zeros past the ends of the sentence. */
static void train_cwindow(worker *w, const tile *t, const tile *next, float rate) {
    const fs_embedding *model = w->model;
    ptrdiff_t stride = model->stride;
    begin_batch(w, t, 0);
    for (int i = 0; i < t->n_tokens; i++) {
        const token *centre = t->tokens + i;
        for (int slot = 0; slot < model->n_slots; slot++) {
            float *part = source_of(w, i) + slot * stride,
                  *change = change_of(w, i) + slot * stride;
            bool real = reaches(centre, model->offsets[slot]);
            const float *input = centre[real * model->offsets[slot]].input;
            for (int at = 0; at < stride; at += LANES)
                store(part + at, load(input + at) * (float)real), store(change + at, (vec){0});
        }
        add_pair(w, i, centre, 0, centre->before + centre->after > 0);
    }
    run_batch(w, t->n_tokens, rate, list_first_rows(w, next, w->next_rows));
    for (int i = 0; i < t->n_tokens; i++)
        for (int slot = 0; slot < model->n_slots; slot++)
            if (reaches(t->tokens + i, model->offsets[slot]))
                update_input(w, t->tokens + i + model->offsets[slot],
                             change_of(w, i) + slot * stride);
}

/* Few tokens are among the negatives, and their lowest byte rules out most of the rest. */
static void find_drawn_tokens(const fs_embedding *model, const tile *t) {
    bool may_be_drawn[256] = {0};
    for (int k = 0; k < model->n_draws; k++) may_be_drawn[(uint8_t)t->negatives[k].word] = true;
    for (token *target = t->context; target < t->context + t->n_context; target++) {
        int n_draws = 0;
        if (may_be_drawn[(uint8_t)target->word])
            for (int k = 0; k < model->n_draws; k++)
                n_draws += t->negatives[k].word == target->word;
        target->draws = (float)n_draws * model->draw_weight;
    }
}

static void train_tile(worker *w, const tile *t, const tile *next, float rate) {
    find_drawn_tokens(w->model, t);
    for (int k = 0; k < w->model->n_draws; k++)
        w->batch.negative_shares[k] = t->negatives[k].output_share;
    switch (w->model->architecture) {
    case FS_CBOW: train_cbow(w, t, next, rate); break;
    case FS_SKIPGRAM: train_skipgram(w, t, next, rate); break;
    case FS_CWINDOW: train_cwindow(w, t, next, rate); break;
    case FS_STRUCTURED_SKIPGRAM: train_structured_skipgram(w, t, next, rate); break;
    }
    w->tally.n_tokens += t->n_tokens;
}

#endif
