"""fastText's interface for a trained classifier: `import fastsub.fasttext as fasttext`.

They take fastText's arguments and return its types. `fastsub.load` gives a `Predictor` for the same
file, which is faster still, as it makes no list and no array for each text.
"""

from fastsub.fasttext import FastText as FastText
from fastsub.fasttext.FastText import load_model, tokenize
from fastsub.fasttext.FastText import train_supervised as train_supervised
from fastsub.fasttext.model import Model

__all__ = ["Model", "load_model", "tokenize"]
