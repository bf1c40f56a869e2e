"""File formats, one a module."""

from fastsub.io.labelled import read_labelled
from fastsub.io.lexical import read_analogies, read_similarities
from fastsub.io.tagged import read_tagged

__all__ = ["read_analogies", "read_labelled", "read_similarities", "read_tagged"]
