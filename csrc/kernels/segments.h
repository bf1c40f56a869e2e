/* Turns a segment of the corpus, which is what a thread takes at once, into tiles: subsampling,
 * context windows and negatives. */
#ifndef FS_SEGMENTS_H
#define FS_SEGMENTS_H

#include "architectures.h"
#include "hot_rows.h"
#include "random.h"

enum { IDS_AHEAD = 32 }; /* whose types are being fetched */

static worker open_worker(const fs_embedding *model, void *workspace, float rate) {
    worker w = take_worker(&(arena){workspace, 0}, model);
    w.batch.allows_bf16 = model->allows_bf16;
    w.batch.has_half_outputs = model->has_half_outputs;
    w.batch.clip_at = (gradient_sizes){model->clip_source_at, model->clip_negative_at};
    w.rate = rate;
    for (int k = 0; k < model->n_draws; k++) w.batch.negative_weights[k] = model->draw_weight;
    return w;
}

/* Writes the token at a position, and returns whether this epoch keeps it. Two segments agree on
 * the tokens near their border, because the draw depends on the position alone. */
INLINE bool read_token(const worker *w, uint64_t key, int64_t position, token *out) {
    const fs_embedding *model = w->model;
    uint32_t id = (uint32_t)model->ids[position];
    if (id >= (uint32_t)model->n_types) return false;
    fs_corpus_type type = model->types[id];
    uint64_t draw = random_at(key, (uint64_t)position) >> 33;
    *out = token_of(w, max_int(type.word, 0));
    out->is_centre = draw < type.centre;
    return (type.word >= 0) & (draw < type.keep);
}

INLINE void prefetch_type(const fs_embedding *model, int64_t position) {
    if (position >= model->n_ids) return;
    __builtin_prefetch(model->types + max_int(0, min_int(model->ids[position], model->n_types)));
}

/* Puts up to a window of kept tokens of the same sentence at out[0], out[step], ... */
static int read_margin(const worker *w, uint64_t key, int64_t position, int step, token *out) {
    const fs_embedding *model = w->model;
    int n = 0;
    for (; n < model->window && 0 <= position && position < model->n_ids &&
           model->ids[position] != -1;
         position += step)
        n += read_token(w, key, position, out + step * n);
    return n;
}

/* Sets the reach of one sentence's tokens. It has `margin` more of them outside the segment. */
INLINE void set_reach(token *first, token *end, int margin_before, int margin_after, int window) {
    for (token *t = first; t < end; t++) {
        t->before = (int16_t)min_int(window, (int)(t - first) + margin_before);
        t->after = (int16_t)min_int(window, (int)(end - t) - 1 + margin_after);
    }
}

/* Reads a segment's kept tokens to `first`, with their context around them. Returns their end. */
static token *read_segment(const worker *w, uint64_t key, int64_t start, int64_t stop,
                           token *first) {
    const fs_embedding *model = w->model;
    token *end = first;
    token *sentence = first;
    bool began_earlier = true;
    for (int64_t position = start; position <= stop; position++) {
        prefetch_type(model, position + IDS_AHEAD);
        if (position < stop && model->ids[position] != -1) {
            end += read_token(w, key, position, end);
            continue;
        }
        if (sentence < end)
            set_reach(sentence, end,
                      began_earlier ? read_margin(w, key, start - 1, -1, first - 1) : 0,
                      position == stop ? read_margin(w, key, stop, 1, end) : 0, model->window);
        sentence = end;
        began_earlier = false;
    }
    return end;
}

/* Word2vec's way to weigh near words more: each token gets a window of random size. */
static void shrink_windows(token *first, token *end, int window, uint64_t key) {
    for (token *t = first; t < end; t++) {
        int reach = 1 + (int)random_below((uint32_t)random_at(key, (uint64_t)(t - first)),
                                          (uint32_t)window);
        t->before = (int16_t)min_int(t->before, reach);
        t->after = (int16_t)min_int(t->after, reach);
    }
}

/* Brings the uses of each word together, in groups of up to `group_size`, which come in the order
 * of their first uses. The products then take a group as one weighted row. */
static void group_by_word(const worker *w, token **centres, token **end) {
    int32_t n_groups = 0;
    for (token **next = centres; next < end; next++) {
        token *t = *next;
        int32_t *latest = &w->latest_groups[t->word & (BUCKETS - 1)];
        if (*latest >= n_groups || w->groups[*latest].word != t->word ||
            w->groups[*latest].n_uses == w->model->group_size) {
            *latest = n_groups++;
            w->groups[*latest] = (word_group){.word = t->word};
        }
        t->source = *latest;
        w->groups[t->source].n_uses++;
    }
    for (int32_t i = 1; i < n_groups; i++)
        w->groups[i].start = w->groups[i - 1].start + w->groups[i - 1].n_uses;
    for (token **next = centres; next < end; next++)
        w->order[w->groups[(*next)->source].start++] = *next;
}

/* Fills `w->order` with the centres, and returns its end. */
static token **order_centres(const worker *w, token *first, token *end) {
    bool is_grouped = w->model->group_size > 1, takes_all = !predicts_context(w->model);
    token **centres = is_grouped ? w->ungrouped : w->order;
    ptrdiff_t n = 0;
    for (token *t = first; t < end; t++) {
        centres[n] = t;
        n += t->is_centre | takes_all;
    }
    if (is_grouped) group_by_word(w, centres, centres + n);
    return w->order + n;
}

/* Takes tokens from `first` until the tile is full, or one word has filled its share of it: the
 * updates of a word's occurrences add up, and too many at once overshoot. */
static void cut_tile(const fs_embedding *model, tile *t, token **first, token **end) {
    if (end - first > model->tile_size) end = first + model->tile_size;
    t->tokens = first;
    for (t->n_tokens = t->n_words = 0; first + t->n_tokens < end; t->n_tokens++) {
        token *next = first[t->n_tokens];
        int place = 0;
        for (int i = 0; i < t->n_words; i++) place += t->words[i] == next->word ? i + 1 : 0;
        if (!place) {
            t->words[t->n_words] = next->word;
            t->first_uses[t->n_words] = next;
            t->repeats[t->n_words] = 0;
            place = ++t->n_words;
        }
        if (t->repeats[place - 1] == model->max_repeats) break;
        next->source = place - 1;
        t->repeats[next->source]++;
    }
}

/* Each batch draws its own, or an input would be pushed away from the same few words in every slot.
 * The draws follow a slot's offset, so they do not depend on which slots this process has. */
static void draw_negatives(const worker *w, tile *t, uint64_t key) {
    const fs_embedding *model = w->model;
    token *next = t->negatives;
    for (int slot = 0; slot < n_batches_of(model); slot++) {
        int64_t first = (int64_t)(model->offsets[slot] + model->window) * model->n_draws;
        for (int k = 0; k < model->n_draws; k++) {
            uint64_t bits = random_at(key, (uint64_t)(first + k));
            int32_t column =
                (int32_t)random_below((uint32_t)(bits >> 32), (uint32_t)model->n_words);
            fs_alias entry = model->noise[column];
            /* With no branch on an entry, their cache misses overlap. */
            int32_t is_aliased = (uint32_t)bits >= entry.threshold;
            next++->word = column + is_aliased * (entry.alias - column);
        }
    }
    for (token *drawn = t->negatives; drawn < next; drawn++) *drawn = token_of(w, drawn->word);
}

static fs_tally train_segment(const fs_embedding *model, void *workspace, int epoch,
                              int64_t segment, float rate, float final_rate) {
    worker w = open_worker(model, workspace, rate);
    uint64_t token_key = random_at(random_at(model->seed, TOKEN_STREAM), (uint64_t)epoch);
    uint64_t key = random_at(random_at(random_at(model->seed, NEGATIVE_STREAM), (uint64_t)epoch),
                             (uint64_t)segment);
    w.batch.n_roundings = (uint32_t)key;
    int64_t start = segment * model->segment_size;
    int64_t stop = start + model->segment_size;
    token *first = w.tokens + model->window;
    token *end =
        read_segment(&w, token_key, start, stop < model->n_ids ? stop : model->n_ids, first);
    if (model->architecture == FS_CBOW || model->architecture == FS_SKIPGRAM)
        shrink_windows(first, end, model->window, random_at(key, 0));

    token **order_end = order_centres(&w, first, end);
    cut_tile(model, &w.tiles[0], w.order, order_end);
    draw_negatives(&w, &w.tiles[0], random_at(key, 1));
    for (int i = 0; w.tiles[i % 2].n_tokens; i++) {
        tile *current = &w.tiles[i % 2];
        tile *next = &w.tiles[(i + 1) % 2];
        cut_tile(model, next, current->tokens + current->n_tokens, order_end);
        draw_negatives(&w, next, random_at(key, (uint64_t)i + 2));
        float done = (float)(current->tokens - w.order) / (float)(order_end - w.order);
        if (model->n_hot && i % model->tiles_per_merge == 0) copy_hot_rows(&w);
        train_tile(&w, current, next, rate + done * (final_rate - rate));
        if (model->n_hot && ((i + 1) % model->tiles_per_merge == 0 || !next->n_tokens))
            merge_hot_rows(&w);
    }
    return w.tally;
}

static fs_tally train_given_tile(const fs_embedding *model, void *workspace,
                                 const int32_t *negatives, float rate) {
    worker w = open_worker(model, workspace, rate);
    token *end = w.tokens;
    token *sentence = end;
    for (int64_t i = 0; i <= model->n_ids; i++) {
        if (i < model->n_ids && model->ids[i] != -1) {
            *end++ = token_of(&w, model->ids[i]);
        } else {
            set_reach(sentence, end, 0, 0, model->window);
            sentence = end;
        }
    }
    cut_tile(model, &w.tiles[0], w.order, order_centres(&w, w.tokens, end));
    for (int k = 0; k < n_batches_of(model) * model->n_draws; k++)
        w.tiles[0].negatives[k] = token_of(&w, negatives[k % model->n_draws]);
    if (w.tiles[0].n_tokens) train_tile(&w, &w.tiles[0], &w.tiles[1], rate);
    return w.tally;
}

#endif
