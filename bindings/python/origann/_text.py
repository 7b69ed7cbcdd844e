"""Text as rows of ids."""

from collections.abc import Iterable
from typing import Literal, Self

from origann import _core, _frames
from origann._dataset import Dataset
from origann._model_base import ModelBase
from origann._specs import get_enumerator

_UNITS = {"words": 1, "characters": 2}


def _to_tuple(texts: Iterable[str]) -> tuple[str, ...]:
    if isinstance(texts, str):
        raise TypeError("expected a list of texts, not one text")
    series = _frames.to_series(texts)
    return tuple(texts if series is None else series.to_list())


class Vocabulary:
    """Gives an id to each token that occurs `least_count` times. A row has `steps` ids, or with 0
    enough for the longest text."""

    def __init__(
        self,
        texts: Iterable[str],
        unit: Literal["words", "characters"] = "words",
        *,
        least_count: int = 1,
        steps: int = 0,
    ) -> None:
        number = get_enumerator("unit", unit, _UNITS)
        self._handle = _core.vocabulary_learn(_to_tuple(texts), number, least_count, steps)

    @classmethod
    def from_model(cls, model: ModelBase) -> Self:
        """The vocabulary that the model was trained with."""
        vocabulary = cls.__new__(cls)
        vocabulary._handle = _core.vocabulary_from_model(model._handle)
        return vocabulary

    @property
    def tokens(self) -> list[str]:
        """The token of each id."""
        ids = range(_core.vocabulary_size(self._handle))
        return [_core.vocabulary_token(self._handle, index) for index in ids]

    @property
    def steps(self) -> int:
        """The ids in a row."""
        return _core.vocabulary_steps(self._handle)

    def encode(self, texts: Iterable[str], *, next_tokens: bool = False) -> Dataset:
        """Cuts each text to `steps`. With `next_tokens`, each step's label is the next token."""
        handle = _core.vocabulary_encode(self._handle, _to_tuple(texts), next_tokens)
        return Dataset._from_handle(handle)
