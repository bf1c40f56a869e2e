"""Loading a tagger without scikit-learn, which takes far longer to import than tagging does."""

import sys
from typing import Any

from fastsub.io.container import Container
from fastsub.models.tagger.storage import read_tagger
from fastsub.models.tagger.tagging import Tagging


def load_tagger(container: Container) -> Tagging:
    tagger = LoadedTagger()
    vars(tagger).update(read_tagger(container))
    return _as_estimator(tagger) if "sklearn" in sys.modules else tagger


class LoadedTagger(Tagging):
    """Has a fitted `WindowTagger`'s attributes, and tags. Any other use turns it into one."""

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks this. No one can name an estimator before scikit-learn is imported."""
        return _estimator_class() if "sklearn" in sys.modules else LoadedTagger

    def __getattr__(self, name: str) -> Any:
        return getattr(_as_estimator(self), name)

    # `object` has these, so `__getattr__` would never be asked.

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _as_estimator(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(_as_estimator(self))

    def __dir__(self) -> list[str]:
        return dir(_as_estimator(self))


def _estimator_class() -> type:
    from fastsub.models.tagger.estimator import WindowTagger

    return WindowTagger


def _as_estimator(tagger: Tagging) -> Any:
    """In place, so that all who hold it see the change."""
    vars(object)["__class__"].__set__(tagger, _estimator_class())  # the property hides this setter
    return tagger
