"""The command that trains a student on a teacher's answers: distill."""

import errno
import os
from pathlib import Path
from typing import Any

import fastsub as fs
from fastsub.cli import options, output, samples, texts, vector_files
from fastsub.cli.options import Arguments, Commands, given
from fastsub.io.atomic import check_writable
from fastsub.io.devices import is_device
from fastsub.io.learnable import check_learnable
from fastsub.io.same_file import check_not_an_input
from fastsub.loading import load_kind

_NO_TEACHER = "none"
_MODEL_SUFFIXES = ".safetensors", ".bin", ".ftz"


def add_commands(commands: Commands) -> None:
    example = "distilbert/distilbert-base-uncased-finetuned-sst-2-english texts.jsonl"
    parser = options.add_command(commands, "distill", distill, f"{example} -o model.safetensors")
    parser.add_argument(
        "teacher", help=f"a transformer's name or folder, a saved model, or {_NO_TEACHER}"
    )
    texts.add_text_options(parser, has_batch_size=False)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the model to write")
    parser.add_argument(
        "--cache", metavar="FOLDER", help="for the teacher's answers (default: OUTPUT.answers)"
    )
    parser.add_argument("--vectors", metavar="FILE", help="ours, word2vec or GloVe")
    parser.add_argument("--multi-label", action="store_true", help="each class is independent")
    parser.add_argument(
        "--class-weight", choices=["f1", "balanced"], help="default: the likeliest class"
    )
    options.add_run_options(parser)
    group = parser.add_argument_group(f"a few labels, which an encoder or {_NO_TEACHER} needs")
    samples.add_sample_options(group, "labelled", "texts with labels, votes or scores")
    vector_files.add_vector_options(parser)


def distill(arguments: Arguments) -> None:
    """Have a slow model label some texts, and train a fast one on its answers."""
    check_writable(arguments.output)
    cache, teacher = _choose_cache(arguments), _find_teacher(arguments)
    settings = given(arguments, "multi_label", "class_weight", "random_state", "n_threads")
    settings |= _read_labelled(arguments)
    if arguments.vectors:
        settings["vectors"] = vector_files.load_vectors(arguments.vectors, arguments)
    else:
        settings["tokenizer"] = options.chosen_tokenizer(arguments)
    unlabelled = [text for batch in texts.batches(arguments) for text in batch.texts]
    student = fs.distill(teacher, unlabelled, cache=cache, verbose=not arguments.quiet, **settings)
    student.save(arguments.output)
    facts = {"classes": len(student.classes_)} if isinstance(student, fs.TextClassifier) else {}
    output.announce(arguments, texts=len(unlabelled), **facts, agreement=student.agreement_)


def _choose_cache(arguments: Arguments) -> str:
    if not arguments.cache and is_device(arguments.output):
        raise ValueError(f"{arguments.output}: the answers cannot be kept beside it; pass --cache")
    cache: str = arguments.cache or f"{arguments.output}.answers"
    if Path(cache).resolve().is_relative_to(Path(arguments.output).resolve()):
        raise ValueError("--cache must be a folder apart from -o")
    return cache


def _find_teacher(arguments: Arguments) -> Any:
    name = arguments.teacher
    if name.lower() == _NO_TEACHER:
        return None
    if os.path.isfile(name):
        predictor = load_kind(name, "classifier")
        predictor.n_threads = arguments.n_threads
        return predictor
    if os.path.isdir(name):
        check_not_an_input(arguments.output, Path(name).glob("*"))
    elif name.endswith(_MODEL_SUFFIXES) or name.startswith((".", "/")):  # and so not on the Hub
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    return name


def _read_labelled(arguments: Arguments) -> dict[str, Any]:
    """As settings. Numbers in a file are classes, unless --score-column names them."""
    found = samples.read_sample(arguments, "labelled", multi_label=arguments.multi_label)
    if found is None:
        return {}
    check_learnable(found)
    settings: dict[str, Any] = {"labelled": (list(found.texts()), found.labels)}
    if isinstance(found.labels[0], (int, float)):
        settings["kind"] = "scores" if found.has_scores else "classes"
    return settings
