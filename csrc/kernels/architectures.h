/* One tile of training, for each architecture. A tile is a mini-batch: its gradients come from the
 * rows as they were when it began, but a structured skip-gram moves its inputs between slots. */
#ifndef FS_ARCHITECTURES_H
#define FS_ARCHITECTURES_H

#include "composition.h"
#include "contexts.h"

INLINE bool reaches(const token *t, int offset) {
    return (-t->before <= offset) & (offset <= t->after);
}

INLINE const token *negatives_of(const worker *w, const tile *t, int slot) {
    return t->negatives + (ptrdiff_t)slot * w->model->n_draws;
}

/* These list rows for prefetching, and return the end of the list. */
INLINE line *list_negatives(const worker *w, const token *negatives, int slot, line *list) {
    for (int k = 0; k < w->model->n_draws; k++) *list++ = output_of(w, negatives + k, slot);
    return list;
}

/* An input is as long as two outputs. */
INLINE line *list_input(const worker *w, const token *t, line *list) {
    *list++ = t->input;
    *list++ = t->input + w->model->stride / 2;
    return list;
}

/* What the first batch of a structured skip-gram needs. */
static line *list_first_slot(const worker *w, const tile *t, line *list) {
    if (!t->n_tokens) return list;
    for (int i = 0; i < t->n_words; i++) list = list_input(w, t->first_uses[i], list);
    list = list_negatives(w, t->negatives, 0, list);
    for (int i = 0, offset = w->model->offsets[0]; i < t->n_tokens; i++) {
        bool real = reaches(t->tokens[i], offset);
        *list = t->tokens[i][real * offset].output;
        list += real;
    }
    return list;
}

static line *list_later_slot(const worker *w, const tile *t, int slot, line *list) {
    pair_list pairs = w->pair_lists[slot];
    list = list_negatives(w, negatives_of(w, t, slot), slot, list);
    memcpy(list, pairs.targets, pairs.n * sizeof *list);
    return list + pairs.n;
}

/* What a skip-gram's tile needs. Its centres are in order, so each context row is listed once. */
static line *list_contexts(const worker *w, const tile *t, line *list) {
    if (!t->n_tokens) return list;
    for (int i = 0; i < t->n_words; i++) list = list_input(w, t->first_uses[i], list);
    list = list_negatives(w, t->negatives, 0, list);
    const token *next = t->tokens[0];
    for (int i = 0; i < t->n_tokens; i++) {
        const token *centre = t->tokens[i];
        if (next < centre - centre->before) next = centre - centre->before;
        while (next <= centre + centre->after) *list++ = next++->output;
    }
    return list;
}

/* What a tile of consecutive tokens needs. The rows before it are cached already. */
static line *list_span(const worker *w, const tile *t, line *list) {
    if (!t->n_tokens) return list;
    const token *last = t->tokens[t->n_tokens - 1];
    const token *end = last + last->after + 1;
    for (const token *next = t->tokens[0]; next < end; next++) list = list_input(w, next, list);
    for (int slot = 0; slot < w->model->n_slots; slot++) {
        list = list_negatives(w, t->negatives, slot, list);
        for (const token *next = t->tokens[0]; next < end; next++)
            *list++ = output_of(w, next, slot);
    }
    return list;
}

/* Writes the pair in any case, and keeps it if it is `real`: a branch would be mispredicted. */
INLINE void add_pair(const worker *w, pair_list *pairs, int source, const token *target, int slot,
                     bool real) {
    pairs->sources[pairs->n] = source;
    pairs->words[pairs->n] = target->word;
    pairs->targets[pairs->n] = output_of(w, target, slot);
    pairs->shares[pairs->n] = target->output_share;
    pairs->n += real;
}

INLINE pair_list emptied(pair_list pairs) {
    pairs.n = 0;
    return pairs;
}

static void run_batch(worker *w, const tile *t, int slot, pair_list pairs, int n_sources,
                      float rate, line *next_rows_end) {
    const token *negatives = negatives_of(w, t, slot);
    for (int k = 0; k < w->model->n_draws; k++) {
        w->batch.negative_words[k] = negatives[k].word;
        w->batch.negative_rows[k] = output_of(w, negatives + k, slot);
        w->batch.negative_shares[k] = negatives[k].output_share;
    }
    set_pairs(&w->batch, pairs, n_sources);
    negative_sampling_step(&w->batch, rate, w->next_rows, (int)(next_rows_end - w->next_rows),
                           (int)w->output_bytes, w->model->before_update, &w->tally);
}

/* In a skip-gram the sources are the tile's distinct words: a repeated word has the same negative
 * terms each time, so they are computed once and weighted. */
static void read_words(worker *w, const tile *t) {
    for (int i = 0; i < t->n_words; i++) {
        float *source = source_of(&w->batch, i);
        float *change = change_of(&w->batch, i);
        const float *input = t->first_uses[i]->input;
        for (int at = 0, length = w->batch.length; at < length; at += LANES) {
            store(source + at, load(input + at));
            store(change + at, (vec){0});
        }
    }
}

INLINE void update_input(const worker *w, const token *t, const float *change) {
    add_scaled(t->input, t->input_share, change, w->width);
}

static void update_words(worker *w, const tile *t) {
    for (int i = 0; i < t->n_words; i++) update_input(w, t->first_uses[i], change_of(&w->batch, i));
}

/* Moves each word whose pending steps would be too many after one more slot. */
static void update_due_words(worker *w, const tile *t) {
    int n_due = 0;
    for (int i = 0; i < t->n_words; i++) {
        int pending = w->pending_steps[i] + t->repeats[i];
        bool is_due = pending + t->repeats[i] > w->model->max_pending_steps;
        w->pending_steps[i] = is_due ? 0 : pending;
        w->due_words[n_due] = i;
        n_due += is_due;
    }
    for (int k = 0; k < n_due; k++) {
        int i = w->due_words[k];
        float *source = source_of(&w->batch, i);
        float *change = change_of(&w->batch, i);
        float *input = t->first_uses[i]->input;
        float share = t->first_uses[i]->input_share;
        for (int at = 0, length = w->batch.length; at < length; at += LANES) {
            vec moved = load(input + at) + share * load(change + at);
            store(input + at, moved);
            store(source + at, moved);
            store(change + at, (vec){0});
        }
    }
}

static void pair_each_slot(const worker *restrict w, const tile *restrict t) {
    for (int slot = 0; slot < w->model->n_slots; slot++) {
        pair_list pairs = emptied(w->pair_lists[slot]);
        ptrdiff_t offset = w->model->offsets[slot];
        for (int i = 0; i < t->n_tokens; i++) {
            const token *centre = t->tokens[i];
            bool real = reaches(centre, (int)offset);
            add_pair(w, &pairs, centre->source, centre + real * offset, slot, real);
        }
        w->pair_lists[slot] = pairs;
    }
}

static void train_structured_skipgram(worker *w, const tile *t, const tile *next, float rate) {
    read_words(w, t);
    pair_each_slot(w, t);
    memset(w->pending_steps, 0, t->n_words * sizeof *w->pending_steps);
    for (int slot = 0; slot < w->model->n_slots; slot++) {
        if (slot) update_due_words(w, t);
        run_batch(w, t, slot, w->pair_lists[slot], t->n_words, rate,
                  slot + 1 < w->model->n_slots ? list_later_slot(w, t, slot + 1, w->next_rows)
                                               : list_first_slot(w, next, w->next_rows));
    }
    update_words(w, t);
}

static void train_skipgram(worker *w, const tile *t, const tile *next, float rate) {
    read_words(w, t);
    pair_list pairs = emptied(w->pair_lists[0]);
    for (int i = 0; i < t->n_tokens; i++) {
        const token *centre = t->tokens[i];
        for (int offset = -centre->before; offset <= centre->after; offset++)
            add_pair(w, &pairs, centre->source, centre + offset, 0, offset != 0);
    }
    run_batch(w, t, 0, pairs, t->n_words, rate, list_contexts(w, next, w->next_rows));
    update_words(w, t);
}

/* Source i predicts token i. */
static void predict_centres(worker *w, const tile *t, const tile *next, float rate) {
    pair_list pairs = emptied(w->pair_lists[0]);
    for (int i = 0; i < t->n_tokens; i++) {
        const token *centre = t->tokens[i];
        add_pair(w, &pairs, i, centre, 0, centre->before + centre->after > 0);
    }
    run_batch(w, t, 0, pairs, t->n_tokens, rate, list_span(w, next, w->next_rows));
}

/* Here the source is the mean of a token's context. */
static void train_cbow(worker *w, const tile *t, const tile *next, float rate) {
    token_span span = span_of(t);
    pass_over_contexts(w, t, span, AVERAGE_CONTEXTS);
    predict_centres(w, t, next, rate);
    pass_over_contexts(w, t, span, UPDATE_CONTEXTS);
}

/* Here the source is a token's context, side by side, with zeros past the ends of the sentence. */
static void train_cwindow(worker *w, const tile *t, const tile *next, float rate) {
    const fs_embedding *model = w->model;
    ptrdiff_t stride = model->stride;
    for (int i = 0; i < t->n_tokens; i++) {
        const token *centre = t->tokens[i];
        for (int slot = 0; slot < model->n_slots; slot++) {
            float *part = source_of(&w->batch, i) + slot * stride;
            float *change = change_of(&w->batch, i) + slot * stride;
            bool real = reaches(centre, model->offsets[slot]);
            const float *input = centre[real * model->offsets[slot]].input;
            for (int at = 0; at < stride; at += LANES) {
                store(part + at, load(input + at) * (float)real);
                store(change + at, (vec){0});
            }
        }
    }
    predict_centres(w, t, next, rate);
    for (int i = 0; i < t->n_tokens; i++)
        for (int slot = 0; slot < model->n_slots; slot++)
            if (reaches(t->tokens[i], model->offsets[slot]))
                update_input(w, t->tokens[i] + model->offsets[slot],
                             change_of(&w->batch, i) + slot * stride);
}

static void train_tile(worker *w, const tile *t, const tile *next, float rate) {
    int n_composed = w->model->parts ? compose_inputs(w, t) : 0;
    switch (w->model->architecture) {
    case FS_CBOW: train_cbow(w, t, next, rate); break;
    case FS_SKIPGRAM: train_skipgram(w, t, next, rate); break;
    case FS_CWINDOW: train_cwindow(w, t, next, rate); break;
    case FS_STRUCTURED_SKIPGRAM: train_structured_skipgram(w, t, next, rate); break;
    }
    spread_changes(w, n_composed);
    w->tally.n_tokens += t->n_tokens;
}

#endif
