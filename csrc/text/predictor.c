#include "predictor.h"

#include <math.h>

#include "encoder.h"

void fs_predict(const fs_predictor *model, fs_tokenizer text, uint8_t *token, double *sums,
                double *probabilities) {
    int width = model->width, n_classes = model->n_classes;
    int64_t n_tokens = 0;
    fs_negation negation = {model->scopes, model->words.n_words, 0};
    for (int j = 0; j < width; j++) sums[j] = 0;
    for (int n = FS_RUN; n == FS_RUN; n_tokens += n) {
        int32_t ids[FS_RUN];
        n = fs_next_ids(&model->words, &negation, &text, token, ids);
        for (int j = 0; j < width; j++) {
            double sum = sums[j];
            for (int i = 0; i < n; i++) sum += model->table[((ptrdiff_t)ids[i] + 1) * width + j];
            sums[j] = sum;
        }
    }

    double scale = model->mean_pooling && n_tokens ? 1.0 / (double)n_tokens : 1,
           largest = -INFINITY, total = 0;
    for (int k = 0; k < n_classes; k++) {
        double logit = model->last_step ? 0 : sums[k];
        for (int j = 0; model->last_step && j < width; j++)
            logit += model->last_step[(ptrdiff_t)k * width + j] * sums[j];
        probabilities[k] = logit = scale * logit + model->intercept[k];
        largest = logit > largest ? logit : largest;
    }
    for (int k = 0; k < n_classes; k++) total += probabilities[k] = exp(probabilities[k] - largest);
    for (int k = 0; k < n_classes; k++) probabilities[k] /= total;
}
