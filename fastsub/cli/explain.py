"""The command that shows why a classifier or a regressor answers as it does: explain."""

from collections.abc import Iterable

import numpy as np

import fastsub as fs
from fastsub.cli import options, output, texts
from fastsub.cli.options import Arguments, Commands
from fastsub.io.results import RowFormat
from fastsub.jobs.fields import Number
from fastsub.loading import load_kind

_CLASSES_SHOWN = 3


def add_commands(commands: Commands) -> None:
    example = 'model.safetensors --text "not a good day"'
    parser = options.add_command(commands, "explain", explain, example)
    parser.add_argument("model", help="a classifier or a regressor")
    parser.add_argument("--text", action="append", help="a text to explain, in place of files")
    texts.add_text_options(parser)
    options.add_verbatim(parser)


def explain(arguments: Arguments) -> None:
    """Print what each token of a text adds to its likeliest classes' logits, or to its score."""
    if arguments.text and arguments.files:
        raise ValueError("give --text or files, not both")
    model: fs.Predictor = load_kind(arguments.model, "classifier")
    form = RowFormat("\t", arguments.verbatim)
    of_classes, of_scores = (_classes_as_json, _classes_as_table), (_score_as_json, _score_as_table)
    as_json, as_table = of_classes if model._head.kind.has_classes else of_scores

    def answer(some: list[str]) -> Iterable[str]:
        return (as_json(model, t) if arguments.json else as_table(model, t, form) for t in some)

    if arguments.text:
        output.print_lines(answer(arguments.text))
    else:
        texts.print_answers(arguments, answer)


def _score_as_json(model: "fs.Predictor", text: str) -> str:
    (score,) = model.predict([text]).tolist()
    return output.as_json(
        {"score": score, "intercept": model.intercept_, "tokens": model.explain(text)}
    )


def _score_as_table(model: "fs.Predictor", text: str, form: RowFormat) -> str:
    totals = np.append(model.intercept_, model.predict([text]))
    digits = Number(model._head.kind).digits
    intercept, score = (str(float(f"{total:.{digits}g}")) for total in totals)
    rows = [[form.text(token), f"{added:.4g}"] for token, added in model.explain(text)]
    rows += [["(intercept)", intercept], ["(score)", score]]
    return form.join([["(token)", "adds"], *rows])


def _classes_as_json(model: "fs.Predictor", text: str) -> str:
    classes, ((label, probabilities),) = model.classes_.tolist(), model.predict_stream([text])
    return output.as_json(
        {
            "label": label,
            "probabilities": dict(zip(classes, probabilities.tolist(), strict=True)),
            "intercept": dict(zip(classes, model.intercept_.tolist(), strict=True)),
            "tokens": model.explain(text),
        }
    )


def _classes_as_table(model: "fs.Predictor", text: str, form: RowFormat) -> str:
    """The classes that were chosen come first."""
    probabilities, (tokens, logits) = model.predict_proba([text]), model._explain_all(text)
    is_chosen = model._head.kind.indicators(model._head.kind.choose(probabilities))[0]
    shown = np.lexsort((-probabilities[0], ~is_chosen))[: max(_CLASSES_SHOWN, is_chosen.sum())]
    numbers = np.vstack([logits, model.intercept_, probabilities])[:, shown].tolist()
    names = [*map(form.text, tokens), "(intercept)", "(probability)"]
    rows = [[name, *map("{:.3f}".format, row)] for name, row in zip(names, numbers, strict=True)]
    header = ["(token)", *map(form.value, model.classes_[shown].tolist())]
    chosen = ["(chosen)", *("yes" if flag else "no" for flag in is_chosen[shown])]
    return form.join([header, *rows, chosen])
