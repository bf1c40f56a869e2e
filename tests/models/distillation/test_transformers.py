"""Transformers as teachers: tiny ones of every sort, and two small real ones from the Hub."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from encoders import byte_pairs, phrases, save_encoder
from scipy.special import expit, softmax

import fastsub as fs
from fastsub.models.distillation import transformers as teachers
from fastsub.targets.scores import Scores

pytest.importorskip("sentence_transformers", reason="needs the transformers extra")
torch, transformers = map(pytest.importorskip, ["torch", "transformers"])

TEXTS = phrases(150)
LABELLED = ["good play good", "bad paris bad"], ["yes", "no"]
NAMES = {0: "zebra", 1: "ant", 2: "moth"}
LONG = "good bad play " * 9


def save_head(folder, model="Bert", **settings):
    architecture = f"{model}ForSequenceClassification"
    return save_encoder(folder, architecture=architecture, **{"id2label": NAMES} | settings)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def load(name, multi_label=False):
    return teachers.transformer_teacher(str(name), True, multi_label, 1, False)


def logits_of(name, texts, limit):
    """From transformers itself, a text at a time."""
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    pieces = transformers.AutoTokenizer.from_pretrained(name)
    inputs = (pieces(x, truncation=True, max_length=limit, return_tensors="pt") for x in texts)
    return np.array([model(**each).logits[0].tolist() for each in inputs])


@pytest.fixture
def asked(monkeypatch):
    answer, texts = teachers.Transformer.answer, []
    monkeypatch.setattr(
        teachers.Transformer,
        "answer",
        lambda self, batch: texts.extend(batch) or answer(self, batch),
    )
    return texts


@pytest.mark.parametrize(
    ("settings", "multi_label", "link"),
    [
        ({}, False, lambda logits: softmax(logits, axis=1)),
        ({}, True, expit),
        ({"problem_type": "multi_label_classification"}, False, expit),
        ({"id2label": {0: "score"}}, False, np.ravel),
        ({"id2label": {0: "score"}, "problem_type": "regression"}, False, np.ravel),
        (
            {"id2label": {0: "toxic"}, "problem_type": "multi_label_classification"},
            False,
            lambda logits: expit(logits[:, 0]),
        ),
    ],
)
def test_a_head_gives_what_its_config_says(tmp_path, settings, multi_label, link):
    teacher = load(save_head(tmp_path, **settings), multi_label)
    labels = teacher.labels(teacher.answer(TEXTS[:20]))
    found = Scores.numbers(labels) if labels.kind is Scores else labels.matrix.dense(3)
    np.testing.assert_allclose(found, link(logits_of(tmp_path, TEXTS[:20], 16)), atol=1e-5)
    assert labels.kind is Scores or labels.names == list(NAMES.values())


@pytest.mark.parametrize(
    ("model", "settings", "limit"),
    [
        ("Bert", {}, 16),
        ("Roberta", {"pad_token_id": 0}, 15),
        ("GPT2", {"family": byte_pairs, "bos_token_id": 2, "eos_token_id": 3}, 16),
    ],
)
def test_batches_and_cutting_change_no_answer(tmp_path, monkeypatch, model, settings, limit):
    monkeypatch.setattr(teachers, "PIECES_ON_CPU", 40)
    teacher = load(save_head(tmp_path, model, **settings))
    texts = [" bad" + " good" * n for n in range(limit - 1, -1, -1)]  # with two special pieces
    batches = list(teacher.batches(texts))
    ordered = [text for batch in batches for text in batch]
    answers = [answer for batch in batches for answer in teacher.answer(batch)]
    assert sorted(ordered) == sorted(texts)
    expected = logits_of(tmp_path, ordered, limit)
    np.testing.assert_allclose(teacher.outputs(answers), expected, atol=1e-4)
    with pytest.warns(UserWarning, match=f"^2 of {limit} texts were cut to the {limit} pieces"):
        teacher.remark_on(answers)


@pytest.mark.parametrize("save", [save_head, save_encoder])
def test_the_cut_texts_are_counted_even_if_their_answers_were_kept(tmp_path, asked, save):
    folder, texts = save(tmp_path / "teacher"), [*TEXTS, LONG, "good \ud83d"]
    labelled = LABELLED if save is save_encoder else None
    for _ in range(2):
        with pytest.warns(UserWarning, match=r"^1 of 15\d texts were cut"):
            fs.distill(folder, texts, labelled=labelled, cache=tmp_path / "answers")
    assert len(asked) == len(set(asked)) >= len(texts)


def swap_two_words(folder):
    rules = json.loads((folder / "tokenizer.json").read_text())
    ids = rules["model"]["vocab"]
    ids["good"], ids["bad"] = ids["bad"], ids["good"]
    (folder / "tokenizer.json").write_text(json.dumps(rules))


@pytest.mark.parametrize("save", [save_head, save_encoder])
def test_a_teacher_is_known_by_its_weights_config_and_tokenizer_but_not_its_place(tmp_path, save):
    first = save(tmp_path / "first")
    teacher = load(first)
    identities = [teacher.identity()]
    teacher.answer(TEXTS[:3])
    assert teacher.identity() == load(shutil.copytree(first, tmp_path / "copy")).identity()
    for change in (
        lambda: save(first, seed=1),
        lambda: edit(first / "config.json", hidden_act="relu"),
        lambda: swap_two_words(first),
        lambda: edit(first / "tokenizer_config.json", model_max_length=8),
        lambda: edit(first / "tokenizer_config.json", truncation_side="left"),
    ):
        change()
        identities.append(load(first).identity())
    assert len(set(identities)) == len(identities)


def test_an_encoder_is_known_by_its_pooling_and_prompt_but_not_its_random_pooler(tmp_path):
    from sentence_transformers import SentenceTransformer

    plain, pooled = save_encoder(tmp_path / "plain", architecture="BertForMaskedLM"), tmp_path / "s"
    assert load(plain).identity() == load(plain).identity()
    SentenceTransformer(str(plain)).save(str(pooled), create_model_card=False)
    identities = [load(pooled).identity()]
    edit(pooled / "1_Pooling" / "config.json", pooling_mode="cls")
    identities.append(load(pooled).identity())
    prompts = {"prompts": {"query": "play "}, "default_prompt_name": "query"}
    edit(pooled / "config_sentence_transformers.json", **prompts)
    assert len({*identities, load(pooled).identity()}) == 3


def without_a_head(folder):
    edit(save_encoder(folder) / "config.json", architectures=["BertForSequenceClassification"])


def without_a_layer(folder):
    edit(save_encoder(folder) / "config.json", num_hidden_layers=2)


def without_a_tokenizer(folder):
    for path in save_head(folder).glob("tokenizer*"):
        path.unlink()


def with_cut_weights(folder):
    path = save_head(folder) / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-9])


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (without_a_head, "'classifier.bias', so those would be random"),
        (without_a_layer, "those would be random"),
        (without_a_tokenizer, "tokenizer's files are missing"),
        (with_cut_weights, "weights are damaged"),
        (lambda folder: save_encoder(folder, architecture="BertForTokenClassification"), "not a"),
        (lambda folder: save_encoder(folder, architecture="GPT2LMHeadModel"), "not a classifier"),
        (lambda folder: save_head(folder, problem_type="regression"), "gives 3 scores"),
        (lambda folder: save_head(folder, id2label={0: "x", 1: "ENTAILMENT"}), "pairs of texts"),
        (lambda folder: save_head(folder, id2label={0: "x", 1: "x"}), "one name"),
        (save_head, "'yes', which the teacher lacks"),
    ],
)
def test_a_model_that_will_not_do_is_asked_nothing(tmp_path, asked, save, message):
    save(tmp_path)
    with pytest.raises(ValueError, match=message):
        fs.distill(tmp_path, TEXTS, labelled=LABELLED)
    assert not asked


def test_an_encoder_needs_good_labels_first(tmp_path, asked):
    with pytest.raises(ValueError, match="has no head"):
        fs.distill(save_encoder(tmp_path), TEXTS)
    with pytest.raises(ValueError, match="two classes are needed"):
        fs.distill(tmp_path, TEXTS, labelled=(LABELLED[0], ["yes", "yes"]))
    assert not asked


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def with_pickled_weights(folder, marker):
    (folder / "model.safetensors").unlink()
    torch.save({"weights": Touches(marker)}, folder / "pytorch_model.bin", pickle_module=pickle)


def with_modules(folder, first_type):
    kinds = {"": first_type, "1": "sentence_transformers.models.Pooling"}
    modules = [{"name": str(i), "path": p, "type": kinds[p]} for i, p in enumerate(kinds)]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "1").mkdir()
    (folder / "1" / "config.json").write_text('{"embedding_dimension": 8}')


def asking_to_be_unpickled(folder, marker):
    with_pickled_weights(folder, marker)
    with_modules(folder, "sentence_transformers.models.Transformer")
    (folder / "sentence_bert_config.json").write_text('{"model_args": {"weights_only": false}}')


def with_a_class_of_its_own(folder, marker):
    classes = dict.fromkeys(["AutoConfig", "AutoModel"], "custom.Custom")
    edit(folder / "config.json", model_type="custom", auto_map=classes)


@pytest.mark.parametrize(
    ("save", "change"),
    [
        (save_head, with_pickled_weights),
        (save_head, with_a_class_of_its_own),
        (save_encoder, with_pickled_weights),
        (save_encoder, asking_to_be_unpickled),
        (save_encoder, with_a_class_of_its_own),
        (save_encoder, lambda folder, _: with_modules(folder, "custom.Custom")),
    ],
)
def test_no_code_of_a_model_is_run(tmp_path, monkeypatch, save, change):
    monkeypatch.setattr("builtins.input", lambda *_: "y")  # transformers may ask
    folder, marker = save(tmp_path / "teacher"), tmp_path / "ran"
    (folder / "custom.py").write_text(f"open({str(marker)!r}, 'w').close()\n")
    change(folder, marker)
    with pytest.raises(ValueError, match=r"could run code|code of its own"):
        fs.distill(folder, TEXTS, labelled=LABELLED)
    assert not marker.exists()


@pytest.mark.parametrize("save", [save_head, save_encoder])
def test_a_model_cannot_choose_its_kernels_and_may_have_a_plain_pickle(tmp_path, save):
    from safetensors.torch import load_file

    expected = load(save(tmp_path)).answer(TEXTS[:3])
    torch.save(load_file(tmp_path / "model.safetensors"), tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    edit(tmp_path / "config.json", attn_implementation="nothing", _attn_implementation="nothing")
    assert load(tmp_path).answer(TEXTS[:3]) == expected


def test_a_nan_is_an_error_and_is_not_kept(tmp_path):
    folder = save_head(tmp_path / "teacher", layer_norm_eps=-1e9)
    with pytest.raises(ValueError, match="has a NaN"):
        fs.distill(folder, TEXTS, cache=tmp_path / "answers")
    assert not list(tmp_path.glob("answers/*/*"))


ANIMALS = ["dog", "cat", "horse", "rabbit", "tiger", "sheep", "goat", "wolf", "monkey", "elephant"]
ANIMALS += ["lion", "donkey"]
CITIES = ["London", "Paris", "Berlin", "Madrid", "Tokyo", "Rome", "Chicago", "Moscow", "Vienna"]
CITIES += ["Dublin", "Lisbon", "Cairo"]
FRAMES = "we saw the {}", "a picture of {}", "{} again", "I like {}", "all about {}", "what a {}"


@pytest.mark.parametrize("labels", [["animal", "city"], [["animal"], ["city"]], [0.0, 1.0]])
def test_a_real_encoder_teaches_words_that_have_no_label(tmp_path_factory, labels):
    texts = [frame.format(word) for word in ANIMALS[3:] + CITIES[3:] for frame in FRAMES]
    labelled = [frame.format(word) for word in ANIMALS[:3] + CITIES[:3] for frame in FRAMES[:2]]
    model = fs.distill(
        "sentence-transformers/all-MiniLM-L6-v2",
        texts,
        labelled=(labelled, [label for label in labels for _ in range(6)]),
        cache=tmp_path_factory.getbasetemp() / "answers",
        kind="scores" if isinstance(labels[0], float) else None,
        random_state=0,
    )
    found = model.predict([f"look: {word}" for word in ANIMALS[3:] + CITIES[3:]])
    found = found.round() if isinstance(model, fs.TextRegressor) else found
    assert sum(label == labels[i // 9] for i, label in enumerate(found)) >= 16


def test_a_real_head_teaches_its_number():
    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    texts = [frame.format(word) for word in ANIMALS + CITIES for frame in FRAMES]
    model, expected = fs.distill(name, texts, random_state=0), logits_of(name, texts[::5], 512)
    assert np.abs(model.predict(texts[::5]) - expected[:, 0]).mean() < expected.std() / 2
