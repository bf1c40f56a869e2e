"""The embedding models that users see."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from fastsub._checks import RandomState, check_random_state, draw_seed, warn_caller
from fastsub._progress import log
from fastsub._threads import openmp_thread_count
from fastsub.io.atomic import StrPath
from fastsub.io.container import Container
from fastsub.kernels.isa import instruction_set
from fastsub.models.configurable import Configurable
from fastsub.models.docstrings import with_shared_entries
from fastsub.models.embeddings.checkpoint import (
    Checkpoint,
    check_checkpoint,
    settings_to_resume,
    tokenizer_to_resume,
    write_model,
)
from fastsub.models.embeddings.matrices import Matrices
from fastsub.models.embeddings.run import Position, Run, reported_losses
from fastsub.models.embeddings.settings import PARAMETERS, Settings
from fastsub.models.embeddings.tuning import (
    EPOCHS_IF_LARGE,
    FEWEST_TOKENS_TO_FAVOUR_RARE_WORDS,
    epochs_for,
    tuned,
    tuned_as,
    usual_rate,
)
from fastsub.models.embeddings.word_counts import WordCounts
from fastsub.text.corpus import Corpus, CorpusLike, as_corpus
from fastsub.text.tokenizer import Tokenizer, as_tokenizer, with_rules_of

if TYPE_CHECKING:
    from fastsub.distributed.communicator import Communicator

Model = TypeVar("Model", bound="EmbeddingModel")

_BY_SIZE = "epochs", "learning_rate"  # they stay unset in a file, as the next corpus may differ


@dataclass(eq=False)
class EmbeddingModel(Configurable):
    """Learns word vectors by negative sampling. `with_shared_entries` fills in the defaults.

    Parameters
    ----------
    dim : int, default=100
        The size of a vector.
    window : int, default=5
        The words of context on each side. It never crosses the end of a sentence.
    negative : int, default=...
        The noise words that each prediction is set against.
    epochs : int, optional
        Passes over the corpus. By default they follow its size: 40 for under half a million tokens,
        20 for under 2 million, 10 for under 8 million, and 5 for more.
    learning_rate : float, optional
        The starting rate. It falls linearly, almost to zero. By default it is 0.025 in the
        skip-grams and 0.05 in the others. A short run on a large corpus takes up to twice that.
    sample : float, default=1e-3
        Words that make up more than about this share of the tokens are thinned out at random.
        0 keeps them all. In a short run on a large corpus, a skip-gram uses some of the rest only
        as context.
    min_count : int, default=5
        Rarer words get no vector.
    subwords : (int, int), optional
        The fewest and the most characters of the n-grams to learn, such as (3, 6). A word's vector
        is then a mean over its n-grams and itself, and `vectors_` has one for any word.
    tokenizer : "tweet", "whitespace" or TweetTokenizer, default="tweet"
        For raw text given to `fit`. A `Corpus` is already tokenized.
    random_state : int, numpy Generator or RandomState, optional
        With one thread, the same seed gives the same bytes on the same build and instruction set.
    n_threads : int, optional
        The default is the cores that this process may use.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    vectors_ : WordVectors
        A vector of size `dim` for each word that reached `min_count`.
    loss_ : list of float
        For each epoch, the mean loss of a prediction and its negatives. An epoch in which `sample`
        left nothing to predict repeats the loss before it, or that of untrained matrices.
    """

    _name: ClassVar[str]

    dim: int = 100
    _: KW_ONLY
    window: int | None = 5
    negative: int = 5
    epochs: int | None = None
    learning_rate: float | None = None
    sample: float | None = 1e-3
    min_count: int = 5
    subwords: tuple[int, int] | None = None
    tokenizer: Tokenizer | str = "tweet"
    random_state: RandomState = None
    n_threads: int | None = None
    verbose: bool = False

    def fit(
        self: Model,
        corpus: CorpusLike,
        *,
        checkpoint: StrPath | None = None,
        checkpoint_seconds: float = 600,
        resume: bool = False,
        callback: Callable[[Model], object] | None = None,
        comm: Any = None,
    ) -> Model:
        """Trains from scratch.

        Parameters
        ----------
        corpus : Corpus, path, or iterable of texts
            A path is a saved corpus, or a file or glob for `Corpus.from_files`. A text is a string
            or a list of tokens.
        checkpoint : path, optional
            A file to save the run in: at intervals, at Ctrl-C, and at the end.
        checkpoint_seconds : float, default=600
            That interval.
        resume : bool, default=False
            Go on from `checkpoint` if it exists. It must be of the same corpus and settings.
        callback : callable, optional
            `callback(model)` runs after each epoch, with `vectors_` and `loss_` up to date.
            Returning True stops training.
        comm : mpi4py communicator, optional
            Its ranks all make this call, and share the work of a `StructuredSkipGram`. There
            may be up to `2 * window` of them. Each ends with all the vectors.

        Returns
        -------
        self
            The fitted model.

        Raises
        ------
        FileExistsError
            If `checkpoint` exists, and `resume` is not set.
        """
        if comm is not None:
            from fastsub.distributed.communicator import joining

            with joining(comm) as world:
                if world.size > 1:
                    return self._fit_on_ranks(
                        world, corpus, checkpoint, checkpoint_seconds, resume, callback
                    )
        settings, n_threads = self._check(callback, checkpoint, checkpoint_seconds, resume)
        tokenizer = tokenizer_to_resume(checkpoint, self.tokenizer)
        corpus = as_corpus(corpus, tokenizer, self.n_threads, self.verbose)
        settings = self._sized(settings, corpus.n_tokens, settings_to_resume(checkpoint))
        matrices = Matrices.for_corpus(corpus, settings)
        saver = None if checkpoint is None else Checkpoint(checkpoint, checkpoint_seconds, matrices)
        return self._fit_matrices(matrices, corpus, settings, n_threads, saver, callback)

    def _fit_on_ranks(
        self: Model,
        world: "Communicator",
        source: CorpusLike,
        checkpoint: StrPath | None,
        checkpoint_seconds: float,
        resume: bool,
        callback: Callable[[Model], object] | None,
    ) -> Model:
        """Only rank 0 touches the checkpoint, and its seed serves all."""
        import fastsub.models.embeddings.cluster as cluster

        settings, n_threads = self._check(callback)
        slots, n_cores = cluster.choose_slots(world, settings), world.share_of_cores()
        n_threads = openmp_thread_count(n_cores) if self.n_threads is None else n_threads
        world.check_same({"epochs": self.epochs, "learning_rate": self.learning_rate})
        world.check_same({"use of checkpoints": checkpoint is not None, "resume": resume})
        if world.is_root:
            check_checkpoint(checkpoint, checkpoint_seconds, resume)
        tokenizer = tokenizer_to_resume(checkpoint if world.is_root else None, self.tokenizer)
        tokenizer = with_rules_of(tokenizer, world.values(tokenizer)[0])
        corpus = as_corpus(source, tokenizer, n_threads, self.verbose and world.is_root)
        cluster.check_same_corpus(world, corpus)
        resumed = settings_to_resume(checkpoint if world.is_root else None)
        settings = world.values(self._sized(settings, corpus.n_tokens, resumed))[0]
        matrices, saver = Matrices.for_corpus(corpus, settings, slots), None
        if checkpoint is not None:
            saver = cluster.ClusterCheckpoint(
                checkpoint, checkpoint_seconds, matrices, world, settings.n_slots
            )
        make_run = partial(cluster.ClusterRun, world=world)
        return self._fit_matrices(matrices, corpus, settings, n_threads, saver, callback, make_run)

    def _fit_matrices(
        self: Model,
        matrices: Matrices,
        corpus: Corpus,
        settings: Settings,
        n_threads: int,
        saver: Checkpoint | None = None,
        callback: Callable[[Model], object] | None = None,
        make_run: Callable[[Matrices, Corpus, Settings, Position, int], Run] = Run,
    ) -> Model:
        if saver and saver.exists:
            position = saver.restore(matrices, corpus, settings)
            log.info("resuming after %d whole epochs", len(position.losses))
            run = make_run(matrices, corpus, settings, position, n_threads)
        else:
            position = Position.at_start(settings, draw_seed(self.random_state))
            run = make_run(matrices, corpus, settings, position, n_threads)
            run.start_rows()
        self._train(run, [], saver, callback)
        if all(map(math.isnan, position.losses)):
            raise ValueError(
                "there was nothing to learn from: no sentence has two words left after min_count "
                "and sample; lower min_count, set sample=0, or use more text"
            )
        if saver:
            saver.save(run)
        return self._finish(run, [])

    def partial_fit(
        self: Model, corpus: CorpusLike, *, callback: Callable[[Model], object] | None = None
    ) -> Model:
        """Trains on more text, for `epochs` epochs that start again from `learning_rate`.

        A word's count adds up over the calls, and the word is added after the known ones once it
        reaches `min_count`. The default `epochs` follows the size of all the text so far. The model
        need not be fitted.

        Parameters
        ----------
        corpus, callback
            As for `fit`. Raw text is cut by the tokenizer of `vectors_`.

        Returns
        -------
        self
            The model, with new `vectors_`, and the new epochs added to `loss_`. Text in which no
            word has reached `min_count` is only counted.
        """
        earlier: Matrices | None = getattr(self, "_matrices", None)
        settings, n_threads = self._check(callback, earlier=self._settings if earlier else None)
        if earlier:
            earlier.check_whole()
            if settings.matrix_shape != self._settings.matrix_shape:
                raise ValueError("dim, window and subwords cannot change once a model is fitted")
        tokenizer = earlier.tokenizer if earlier else self.tokenizer
        corpus = as_corpus(corpus, tokenizer, self.n_threads, self.verbose)
        tokenizer = earlier.tokenizer if earlier else corpus.tokenizer
        if with_rules_of(corpus.tokenizer, tokenizer) != tokenizer:
            raise ValueError(f"the corpus has {corpus.tokenizer}, but the model {tokenizer}")
        words = earlier.words if earlier else getattr(self, "_early_counts", WordCounts())
        settings = self._filled(settings, words.n_tokens + corpus.n_tokens, earlier is None)
        settings = tuned(settings, corpus.n_tokens, is_rate_given=self.learning_rate is not None)
        if earlier:  # its weights have learnt the odds against that noise
            settings = replace(settings, has_unigram_noise=self._settings.has_unigram_noise)
        words = words.with_corpus(corpus, settings.min_count)
        if words.vocabulary.ids_of(corpus._vocabulary).max() < 0:
            return self._only_count(words)

        losses = self.loss_ if earlier else []
        position = Position.at_start(settings, draw_seed(self.random_state) + len(losses))
        matrices = Matrices.for_words(words, tokenizer, settings, earlier=earlier)
        run = Run(matrices, corpus, settings, position, n_threads)
        run.start_rows(first=len(earlier.outputs) if earlier else 0)
        if earlier:
            matrices.copy_weights(earlier)
        self._train(run, losses, None, callback)
        return self._finish(run, losses)

    def _only_count(self: Model, words: WordCounts) -> Model:
        if hasattr(self, "_matrices"):
            self._matrices: Matrices = replace(self._matrices, words=words)
        else:
            warn_caller(f"there are no vectors_ until a word has occurred {self.min_count} times")
            self._early_counts = words
        return self

    def _check(
        self,
        callback: object = None,
        checkpoint: StrPath | None = None,
        checkpoint_seconds: float = 0,
        resume: bool = False,
        earlier: Settings | None = None,
    ) -> tuple[Settings, int]:
        """Finds every fault that can be found before the corpus is read.

        A run that goes on from a checkpoint, or from `earlier`, keeps what the model leaves unset.
        """
        as_tokenizer(self.tokenizer)
        instruction_set()
        check_random_state(self.random_state)
        check_checkpoint(checkpoint, checkpoint_seconds, resume)
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be a function of the model, not {callback!r}")
        values = {name: getattr(self, name) for name in PARAMETERS}
        for name, default in self._automatic_settings(n_tokens=0).items():
            if values[name] is None:
                values[name] = getattr(earlier or settings_to_resume(checkpoint), name, default)
        if self.epochs is None:  # these too stand in until the corpus is read
            values["epochs"] = EPOCHS_IF_LARGE
        if self.learning_rate is None:
            values["learning_rate"] = usual_rate(self._name)
        return Settings(self._name, **values), openmp_thread_count(self.n_threads)

    def _sized(self, settings: Settings, n_tokens: int, resumed: Settings | None) -> Settings:
        """With all that follows from the size of the corpus, or from the run that is resumed."""
        is_rate_given = self.learning_rate is not None
        if resumed:
            settings = replace(settings, epochs=self.epochs or resumed.epochs)
            return tuned_as(settings, resumed, is_rate_given)
        return tuned(self._filled(settings, n_tokens), n_tokens, is_rate_given)

    def _filled(self, settings: Settings, n_tokens: int, is_new: bool = True) -> Settings:
        """With what the model leaves unset. One that is not new keeps its window and sample."""
        defaults = self._automatic_settings(n_tokens) if is_new else {}
        defaults["epochs"] = epochs_for(n_tokens)
        return replace(settings, **{n: x for n, x in defaults.items() if getattr(self, n) is None})

    def _automatic_settings(self, n_tokens: int) -> dict[str, Any]:
        """What None stands for."""
        return {"window": 5, "sample": 1e-3}

    def _train(
        self: Model,
        run: Run,
        earlier_losses: list[float],
        saver: Checkpoint | None,
        callback: Callable[[Model], object] | None,
    ) -> None:
        settings, matrices = run.settings, run.matrices

        def after_epoch() -> bool:
            if callback is None:
                return False
            self._adopt(settings, matrices, earlier_losses + run.position.losses)
            self.vectors_ = matrices.snapshot(settings.dim)
            return callback(self) in (True,)

        if saver:
            saver.start_interval(run)
        try:
            run.train(self.verbose, saver.save_if_due if saver else None, after_epoch)
        except KeyboardInterrupt:
            if saver:
                saver.save(run)
            raise

    def _finish(self: Model, run: Run, earlier_losses: list[float]) -> Model:
        settings, matrices = run.settings, run.matrices
        matrices.drop_padding(settings.dim)
        self._adopt(settings, matrices, earlier_losses + run.position.losses)
        self.vectors_ = matrices.vectors(settings.dim)
        return self

    def _adopt(self, settings: Settings, matrices: Matrices, losses: list[float]) -> None:
        self._settings: Settings = settings
        self._matrices = matrices
        self.loss_: list[float] = reported_losses(losses, settings)

    def save(self, path: StrPath) -> None:
        """Saves the whole model, for `partial_fit`. To keep just the vectors, save `vectors_`.

        Parameters
        ----------
        path : path
            An old file is replaced only once the new one is whole.
        """
        if not hasattr(self, "_matrices"):
            raise ValueError("the model is not trained yet; call fit first")
        self._matrices.check_whole()
        seed = self.random_state if type(self.random_state) is int else None
        unset = {f"has_default_{name}": True for name in _BY_SIZE if getattr(self, name) is None}
        write_model(path, self._settings, self._matrices, self.loss_, random_state=seed, **unset)


@with_shared_entries
@dataclass(eq=False, kw_only=True)
class StructuredSkipGram(EmbeddingModel):
    """Learns word vectors by predicting each context word, with an output matrix for each position.

    Word order counts, so the vectors capture syntax well.
    """

    _name = "structured-skipgram"
    negative: int = 25


@with_shared_entries
@dataclass(eq=False, kw_only=True)
class SkipGram(EmbeddingModel):
    """Learns word vectors by predicting each word of a window of random size.

    Parameters
    ----------
    window : int, optional
        The most words of context on each side: 5 unless it is given, or 10 with `subwords` and a
        corpus of 2 million tokens or more.
    sample : float, optional
        Words that make up more than about this share of the tokens are thinned out at random.
        0 keeps them all. It is 1e-3 unless it is given, or 1e-4 with `subwords` and such a corpus.
    """

    _name = "skipgram"
    window: int | None = None
    sample: float | None = None

    def _automatic_settings(self, n_tokens: int) -> dict[str, Any]:
        if self.subwords and n_tokens >= FEWEST_TOKENS_TO_FAVOUR_RARE_WORDS:
            return {"window": 10, "sample": 1e-4}
        return super()._automatic_settings(n_tokens)


@with_shared_entries
@dataclass(eq=False, kw_only=True)
class CBOW(EmbeddingModel):
    """Learns word vectors by predicting a word from the mean of its context."""

    _name = "cbow"


@with_shared_entries
@dataclass(eq=False, kw_only=True)
class CWindow(EmbeddingModel):
    """Learns word vectors by predicting a word from its context, in order."""

    _name = "cwindow"


ARCHITECTURES: dict[str, type[EmbeddingModel]] = {
    model._name: model for model in (StructuredSkipGram, SkipGram, CBOW, CWindow)
}


def load_model(container: Container) -> EmbeddingModel:
    settings = Settings(**container.params["settings"])
    matrices = Matrices.from_container(container, settings)
    params = {name: getattr(settings, name) for name in PARAMETERS}
    params |= {name: None for name in _BY_SIZE if container.params.get(f"has_default_{name}")}
    model = ARCHITECTURES[settings.name](
        **params, tokenizer=matrices.tokenizer, random_state=container.params.get("random_state")
    )
    model._adopt(settings, matrices, list(map(float, container.params["losses"])))
    model.vectors_ = matrices.vectors(settings.dim)
    return model
