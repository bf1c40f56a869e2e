"""Teachers that are transformers: with a head, or an encoder that needs some labels."""

import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from fastsub._checks import warn_caller
from fastsub._labels import label_array
from fastsub._lazy import import_extra
from fastsub._threads import limit_torch_threads, run_openmp
from fastsub.models.distillation.labels import of_probabilities
from fastsub.models.distillation.teacher import SlowModel, Teacher, pack_rows, unpack_rows
from fastsub.targets.classes import Classes
from fastsub.targets.kind import Kind, Labels
from fastsub.targets.label_lists import LabelLists
from fastsub.targets.scores import Scores
from fastsub.text import pretrained

PIECES_ON_CPU, PIECES_ON_GPU = 1024, 16384  # in a batch, with its padding
_ENCODERS = "Model", "ForMaskedLM", "ForPreTraining"  # how their architectures' names end
_NO_LIMIT = 1 << 30  # a tokenizer that has none says 10**30, which it cannot take
_PLACES = "_name_or_path", "name_or_path", "is_local", "local_files_only", "transformers_version"


def transformer_teacher(
    name: str, has_labels: bool, multi_label: bool, n_threads: int | None, verbose: bool
) -> "HeadTeacher | Encoder":
    """Its config says what it is, so a model that will not do is refused before it is fetched."""
    config = pretrained.load_config(name)
    architecture, *_ = config.architectures or ["Model"]
    if architecture.endswith("ForSequenceClassification"):
        return HeadTeacher(name, _kind_of_head(name, config, multi_label), n_threads, verbose)
    is_encoder = architecture.endswith(_ENCODERS) and "LMHead" not in architecture
    if not (is_encoder or pretrained.has_pooling(name)):
        raise ValueError(f"{name}: is a {architecture}, not a classifier of texts or an encoder")
    if not has_labels:
        raise ValueError(f"{name}: has no head to classify with; pass some texts as `labelled`")
    return Encoder(name, n_threads, verbose)


def _kind_of_head(name: str, config: Any, multi_label: bool) -> type[Kind]:
    """As `ForSequenceClassificationLoss` in transformers trains it."""
    problem, labels = config.problem_type, list(config.id2label.values())
    if "entailment" in (str(label).lower() for label in labels):
        raise ValueError(
            f"{name}: judges pairs of texts; to classify with it, pass a function that calls "
            "transformers' zero-shot pipeline"
        )
    if len(set(labels)) < len(labels):
        raise ValueError(f"{name}: its config gives two classes one name")
    if len(labels) == 1:
        return Scores
    if problem == "regression":
        raise ValueError(f"{name}: gives {len(labels)} scores a text; pass a function for one")
    is_multilabel = problem == "multi_label_classification" or (problem is None and multi_label)
    return LabelLists if is_multilabel else Classes


class Transformer(SlowModel):
    """An answer is the model's outputs, and then 1 if the text was cut or else 0."""

    prompt = ""  # what the model puts before each text

    def __init__(self, model: Any, pieces: Any, settings: Any, n_threads: int | None) -> None:
        self._torch = torch = import_extra("torch", "transformers", "reading a transformer")
        gpus = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        self._device = next(filter(gpus.get, gpus), "cpu")
        self._model, self._pieces = model.to(self._device).eval(), pieces
        self._pieces_at_once = PIECES_ON_CPU if self._device == "cpu" else PIECES_ON_GPU
        self._limit = pieces.model_max_length = min(pieces.model_max_length, _NO_LIMIT)
        self._n_threads = n_threads
        # Now, since using a tokenizer changes its description.
        self._settings = sha256(ascii([settings, _describe_tokenizer(pieces)]).encode())

    def identity(self) -> str:
        """Of the model as it was loaded, and so the same under any name."""
        found = self._settings.copy()
        for key, weights in self._model.state_dict().items():
            found.update(f"{key}{list(weights.shape)}".encode())
            found.update(weights.cpu().contiguous().numpy())
        return found.hexdigest()

    def batches(self, texts: list[str]) -> Iterator[list[str]]:
        """Of texts that are about as long, so that little time goes on padding."""
        for window in super().batches(texts):
            lengths, batch = self._lengths(window).clip(max=self._limit), list[str]()
            for i in lengths.argsort(kind="stable"):
                if batch and (len(batch) + 1) * lengths[i] > self._pieces_at_once:
                    yield batch
                    batch = []
                batch.append(window[i])
            yield batch

    def answer(self, batch: list[str]) -> list[bytes]:
        with limit_torch_threads(self._n_threads):
            outputs = run_openmp(partial(self._run, list(map(_encodable, batch))))
        return pack_rows(np.column_stack([outputs, self._lengths(batch) > self._limit]), batch)

    def outputs(self, answers: Sequence[bytes]) -> NDArray[np.float32]:
        return unpack_rows(answers)[:, :-1]

    def remark_on(self, answers: Sequence[bytes]) -> None:
        if n_cut := np.count_nonzero(unpack_rows([answer[-4:] for answer in answers])):
            warn_caller(
                f"{n_cut:,} of {len(answers):,} texts were cut to the {self._limit:,} pieces that "
                "the teacher reads; the student reads them whole"
            )

    @abstractmethod
    def _run(self, texts: list[str]) -> NDArray[np.float32]: ...

    def _lengths(self, texts: list[str]) -> NDArray[np.int64]:
        """In pieces, up to one past the limit."""
        prompted = [self.prompt + _encodable(text) for text in texts]
        ids = self._pieces(prompted, truncation=True, max_length=self._limit + 1)["input_ids"]
        return np.array(list(map(len, ids)))


class HeadTeacher(Transformer, Teacher):
    kind: type[Kind]
    classes: list[Any]

    def __init__(self, name: str, kind: type[Kind], n_threads: int | None, verbose: bool) -> None:
        model, pieces = pretrained.load_classifier(name, verbose)
        super().__init__(model, pieces, _without_places(model.config.to_diff_dict()), n_threads)
        config = model.config
        self.kind, self.classes = kind, [config.id2label[k] for k in range(config.num_labels)]
        self._is_probability = config.problem_type == "multi_label_classification"
        pieces.padding_side = "right"  # or the positions of a text would depend on its batch
        # A decoder's head finds the end of a text by the padding that its config names.
        if pieces.pad_token_id is None or pieces.pad_token_id != config.pad_token_id:
            self._pieces_at_once = 0

    def labels(self, answers: Sequence[bytes]) -> Labels:
        logits = self.outputs(answers).astype(float)
        if self.kind is Scores:
            return Scores.read(expit(logits[:, 0]) if self._is_probability else logits[:, 0])
        probabilities = expit(logits) if self.kind.link.has_sigmoids else softmax(logits, axis=1)
        return of_probabilities(self.kind(label_array(self.classes)), probabilities)

    def _run(self, texts: list[str]) -> NDArray[np.float32]:
        cutting = {"truncation": True, "max_length": self._limit}
        inputs = self._pieces(texts, padding=len(texts) > 1, return_tensors="pt", **cutting)
        with self._torch.inference_mode():
            return np.asarray(self._model(**inputs.to(self._device)).logits.cpu())


class Encoder(Transformer):
    """Its outputs are encodings, of which `few_labels` makes labels."""

    def __init__(self, name: str, n_threads: int | None, verbose: bool) -> None:
        encoder = pretrained.load_encoder(name, verbose)
        self.prompt = encoder.prompts.get(encoder.default_prompt_name) or ""
        config = _without_places(encoder.transformers_model.config.to_diff_dict())
        modules = [(type(module).__name__, module.get_config_dict()) for module in encoder]
        settings = config, modules, self.prompt, encoder.truncate_dim
        super().__init__(encoder, encoder.tokenizer, settings, n_threads)

    def _run(self, texts: list[str]) -> NDArray[np.float32]:
        return np.asarray(self._model.encode(texts, batch_size=len(texts), show_progress_bar=False))


def _encodable(text: str) -> str:
    """JSON can hold half of an emoji, which no tokenizer of theirs takes."""
    return text.encode(errors="replace").decode()


def _describe_tokenizer(pieces: Any) -> list[Any]:
    options = _without_places(pieces.init_kwargs)
    for key in pieces.vocab_files_names:  # of each file, its content in place of its path
        if isinstance(path := options.pop(key, None), str) and os.path.isfile(path):
            with open(path, "rb") as file:
                options[key] = sha256(file.read()).hexdigest()
    rules = pieces.backend_tokenizer.to_str() if pieces.is_fast else None
    return [type(pieces).__name__, sorted(options.items()), rules, pieces.model_max_length]


def _without_places(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: settings[key] for key in sorted(settings) if key not in _PLACES}
