"""Loads transformers from the Hub or a folder, with no code of theirs, and no random weights."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pickle import UnpicklingError
from typing import Any

from fastsub._lazy import import_extra

# Left to a model's files, the last three could unpickle anything, or fetch a kernel from the Hub.
_WITHOUT_CODE = {
    "trust_remote_code": False,
    "weights_only": True,
    "attn_implementation": None,
    "experts_implementation": None,
}
_UNUSED_BY_ENCODERS = "pooler."  # BERT's, which models of masked words lack
_READ = "_is_hf_initialized"  # transformers' mark; sentence-transformers passes on no report


def load_config(name: str) -> Any:
    with _loading(name, verbose=False) as library:
        return library.AutoConfig.from_pretrained(name, trust_remote_code=False)


def has_pooling(name: str) -> bool:
    """Whether it was saved as a sentence encoder."""
    helpers = import_extra("sentence_transformers.util", "transformers", "reading a transformer")
    return bool(helpers.is_sentence_transformer_model(name))


def load_classifier(name: str, verbose: bool) -> tuple[Any, Any]:
    """The model, with its head, and its tokenizer."""
    with _loading(name, verbose) as library:
        model, found = library.AutoModelForSequenceClassification.from_pretrained(
            name, output_loading_info=True, **_WITHOUT_CODE
        )
        pieces = library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    _check_weights(name, found["missing_keys"])
    _prepare_tokenizer(name, pieces, model)
    return model.float(), pieces


def load_encoder(name: str, verbose: bool) -> Any:
    """A `SentenceTransformer`."""
    encoders = import_extra("sentence_transformers", "transformers", "reading a transformer")
    with _loading(name, verbose):
        encoder = encoders.SentenceTransformer(
            name,
            device="cpu",
            trust_remote_code=False,
            model_kwargs=_WITHOUT_CODE | {"ignore_mismatched_sizes": False},
        )
    model = encoder.transformers_model
    _prepare_tokenizer(name, getattr(encoder, "tokenizer", None), model)
    unread = [key for key, value in model.named_parameters() if not getattr(value, _READ, False)]
    _check_weights(name, [key for key in unread if not key.startswith(_UNUSED_BY_ENCODERS)])
    for key in unread:  # so that it is the same model each time
        model.get_parameter(key).data.zero_()
    pieces = encoder.tokenizer
    pieces.pad_token = pieces.pad_token or pieces.eos_token  # GPT-2 has none, and batches need one
    return encoder.float()


def _check_weights(name: str, missing: Collection[str]) -> None:
    if missing:
        raise ValueError(
            f"{name}: its files lack {len(missing):,} of its weights, such as {min(missing)!r}, so "
            "those would be random"
        )


def _prepare_tokenizer(name: str, pieces: Any, model: Any) -> None:
    """Checks it, and makes it cut texts where the model's positions end."""
    from transformers import PreTrainedTokenizerBase

    if not isinstance(pieces, PreTrainedTokenizerBase):
        raise ValueError(f"{name}: is not a transformer that reads text")
    if not set(pieces.get_vocab()) - {*pieces.all_special_tokens, "▁"}:  # made up for it
        raise ValueError(f"{name}: its tokenizer's files are missing")
    limits = [pieces.model_max_length, getattr(model.config, "max_position_embeddings", 0) or 0]
    for key, layer in model.named_modules():
        # RoBERTa's positions start after that of the padding.
        if key.endswith("position_embeddings") and getattr(layer, "padding_idx", None) is not None:
            limits.append(len(layer.weight) - layer.padding_idx - 1)
    pieces.model_max_length = min(limit for limit in limits if limit > 0)


@contextmanager
def _loading(name: str, verbose: bool) -> Iterator[Any]:
    """Yields transformers, and names the model in what goes wrong with its files."""
    library = import_extra("transformers", "transformers", "reading a transformer")
    from safetensors import SafetensorError

    must_hide = library.logging.is_progress_bar_enabled() and not verbose
    if must_hide:
        library.logging.disable_progress_bar()
    try:
        yield library
    except UnpicklingError as error:
        problem = "its weights are damaged, or are a pickle that could run code"
        raise ValueError(f"{name}: {problem}") from error
    except SafetensorError as error:
        raise ValueError(f"{name}: its weights are damaged: {error}") from error
    except ValueError as error:
        if "trust_remote_code" not in str(error):  # advice that our callers could not follow
            raise
        raise ValueError(f"{name}: needs code of its own, which fastsub never runs") from error
    finally:
        if must_hide:
            library.logging.enable_progress_bar()
