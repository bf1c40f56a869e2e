/* fastText's features. Its model is a mean of rows, and a known word's row holds those of its
 * character n-grams too. So that they still count, the text gives an unknown id for each. */
#include "feature_kinds.h"

static const uint8_t end_of_line[sizeof FS_END_OF_LINE + FS_WORD_SLACK] = FS_END_OF_LINE;
enum { END_LENGTH = sizeof FS_END_OF_LINE - 1, PREFIX_LENGTH = sizeof FS_LABEL_PREFIX - 1 };

void fs_prepare_fasttext(fs_features *features) {
    fs_fasttext_rules *rules = &features->fasttext;
    rules->end_of_line = fs_find_word(&features->words, end_of_line, END_LENGTH);
    rules->end_hash = fs_fasttext_hash(end_of_line, END_LENGTH);
    if (rules->n_buckets)
        rules->reciprocal = UINT64_MAX / (uint64_t)rules->n_buckets;
    else
        rules->word_ngrams = rules->maxn = 0;
}

/* Lists them after the parts, and returns them, or NULL. */
static fs_listed_subwords *list_subwords(fs_features *features, const uint8_t *word, size_t length,
                                         fs_meanings *out) {
    size_t room = (size_t)out->n_parts + fs_most_subwords(&features->fasttext, length);
    if (room > INT32_MAX) return NULL;
    out->parts =
        fs_reserve(&out->part_memory, room * sizeof *out->parts + sizeof(fs_listed_subwords));
    if (!out->parts) return NULL;
    fs_listed_subwords *listed = (fs_listed_subwords *)(out->parts + out->n_parts);
    int32_t *end = listed->ids;
    if (features->fasttext.maxn) end = fs_list_subwords(&features->fasttext, word, length, end);
    int32_t n_ids = 0;
    for (int32_t *bucket = listed->ids; bucket < end; bucket++) {
        listed->ids[n_ids] = fs_bucket_id(features, *bucket);
        n_ids += listed->ids[n_ids] >= 0;
    }
    *listed = (fs_listed_subwords){fs_fasttext_hash(word, length), 0, n_ids};
    return listed;
}

bool fs_sum_subwords(fs_features *features, float *rows, int width) {
    const fs_vocabulary *v = &features->words;
    int32_t n_words = features->fasttext.maxn ? v->n_words - features->fasttext.n_labels : 0;
    fs_meanings list = {0};
    int32_t id = 0;
    for (; id < n_words; id++) {
        if (id == features->fasttext.end_of_line) continue;
        fs_listed_subwords *listed =
            list_subwords(features, v->bytes + v->offsets[id], fs_word_length(v, id), &list);
        if (!listed) break;
        for (int32_t i = 0; i < listed->n_ids; i++)
            for (ptrdiff_t j = 0, wide = width; j < wide; j++)
                rows[id * wide + j] += rows[listed->ids[i] * wide + j];
    }
    fs_free_meanings(&list);
    return id == n_words;
}

static int32_t word_or_role(const fs_features *features, const uint8_t *token, fs_type type) {
    if (type.length == END_LENGTH && !memcmp(token, end_of_line, END_LENGTH)) return FS_LAST_TOKEN;
    if (type.word >= features->words.n_words - features->fasttext.n_labels) return FS_LABEL;
    bool has_prefix =
        type.length >= PREFIX_LENGTH && !memcmp(token, FS_LABEL_PREFIX, PREFIX_LENGTH);
    return has_prefix && type.word < 0 ? FS_LABEL : type.word;
}

bool fs_find_fasttext_meaning(fs_features *features, const uint8_t *token, fs_type type,
                              fs_meaning *meaning, fs_meanings *out) {
    meaning->word = word_or_role(features, token, type);
    fs_listed_subwords *listed = list_subwords(features, token, type.length, out);
    if (!listed) return false;
    if (type.word >= 0) *listed = (fs_listed_subwords){listed->hash, listed->n_ids, 0};
    meaning->detail = (int32_t)out->n_parts;
    out->n_parts = listed->ids + listed->n_ids - out->parts;
    return true;
}

typedef struct {
    int32_t hash;
    int32_t place;
} hashed_word;

static inline int32_t *add_word_ngrams(fs_features *features, const hashed_word *words, int64_t n,
                                       int32_t *ids, bool wants_places) {
    const fs_fasttext_rules rules = features->fasttext;
    for (int64_t first = 0; first < n - 1; first++) {
        uint64_t hash = fs_longer_ngram(0, words[first].hash);
        for (int64_t last = first + 1; last < first + rules.word_ngrams && last < n; last++) {
            hash = fs_longer_ngram(hash, words[last].hash);
            int32_t id = fs_bucket_id(features, fs_bucket(&rules, hash));
            *ids = wants_places ? words[last].place : id;
            ids += id >= 0;
        }
    }
    return ids;
}

/* The end of the line has the place after the last token. */
bool fs_find_fasttext(fs_features *features, token_span text, fs_feature_list *out) {
    const fs_fasttext_rules rules = features->fasttext;
    hashed_word *words = fs_reserve(&out->seen_memory, (size_t)(text.length + 1) * sizeof *words);
    int64_t room = (text.length + 1) * (rules.word_ngrams + 1);
    int32_t *ids = make_room(out, room);
    if (!words || !ids) return false;
    int64_t n_words = 0;
    int64_t n_summed = 0;
    for (int64_t i = 0; i < text.length; i++) {
        fs_meaning meaning = out->meanings.each[text.types[i]];
        if (meaning.word == FS_LAST_TOKEN) break;
        if (meaning.word == FS_LABEL) continue;
        *ids = id_or_place(out, meaning.word, i);
        ids += meaning.word >= 0;
        const fs_listed_subwords *parts =
            (const fs_listed_subwords *)(out->meanings.parts + meaning.detail);
        out->n_ids = ids - out->ids;
        if (!(ids = make_room(out, parts->n_ids + room))) return false;
        for (int32_t j = 0; j < parts->n_ids; j++) *ids++ = id_or_place(out, parts->ids[j], i);
        n_summed += parts->n_summed;
        words[n_words++] = (hashed_word){parts->hash, (int32_t)i};
    }
    if (rules.end_of_line >= 0) *ids++ = id_or_place(out, rules.end_of_line, text.length);
    words[n_words++] = (hashed_word){rules.end_hash, (int32_t)text.length};
    out->n_ids = add_word_ngrams(features, words, n_words, ids, out->wants_places) - out->ids;
    if (!(ids = make_room(out, n_summed))) return false;
    for (int64_t i = 0; i < n_summed; i++) ids[i] = id_or_place(out, -1, text.length);
    out->n_ids += n_summed;
    return true;
}
