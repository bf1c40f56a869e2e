"""The embedding models that users see."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, asdict, dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from fastsub._checks import RandomState, check_random_state, draw_seed
from fastsub._progress import log
from fastsub._threads import openmp_thread_count
from fastsub.io.atomic import StrPath
from fastsub.io.container import Container
from fastsub.kernels.isa import instruction_set
from fastsub.models.docstrings import with_shared_entries
from fastsub.models.embeddings.checkpoint import (
    Checkpoint,
    check_checkpoint,
    tokenizer_to_resume,
    write_model,
)
from fastsub.models.embeddings.matrices import Matrices
from fastsub.models.embeddings.run import Position, Run, reported_losses
from fastsub.models.embeddings.settings import Settings
from fastsub.text.corpus import Corpus, CorpusLike, as_corpus
from fastsub.text.tokenizer import Tokenizer, as_tokenizer, with_rules_of

if TYPE_CHECKING:
    from fastsub.distributed.communicator import Communicator

Model = TypeVar("Model", bound="EmbeddingModel")


@dataclass(eq=False)
class EmbeddingModel:
    """Learns word vectors by negative sampling. `with_shared_entries` fills in the defaults.

    Parameters
    ----------
    dim : int, default=100
        The size of a vector.
    window : int, default=5
        The words of context on each side. It never crosses the end of a sentence.
    negative : int, default=...
        The noise words that each prediction is set against.
    epochs : int, default=5
        Passes over the corpus.
    learning_rate : float, default=...
        The starting rate. It falls linearly, almost to zero.
    sample : float, default=1e-3
        Words that make up more than about this share of the tokens are thinned out at random.
        0 keeps them all.
    min_count : int, default=5
        Rarer words are left out.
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
    window: int = 5
    negative: int = 5
    epochs: int = 5
    learning_rate: float = 0.025
    sample: float = 1e-3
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
        world.check_same({"use of checkpoints": checkpoint is not None, "resume": resume})
        if world.is_root:
            check_checkpoint(checkpoint, checkpoint_seconds, resume)
        tokenizer = tokenizer_to_resume(checkpoint if world.is_root else None, self.tokenizer)
        tokenizer = with_rules_of(tokenizer, world.values(tokenizer)[0])
        corpus = as_corpus(source, tokenizer, n_threads, self.verbose and world.is_root)
        cluster.check_same_corpus(world, corpus)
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
        return self._train(run, [], saver, callback)

    def partial_fit(
        self: Model, corpus: CorpusLike, *, callback: Callable[[Model], object] | None = None
    ) -> Model:
        """Trains on more text, for `epochs` epochs that start again from `learning_rate`.

        Words that reach `min_count` in the new text are added, after the known ones. On a model
        that is not fitted, this is `fit`.

        Parameters
        ----------
        corpus, callback
            As for `fit`. Raw text is cut by the tokenizer of `vectors_`.

        Returns
        -------
        self
            The model, with new `vectors_`, and the new epochs added to `loss_`.
        """
        if not hasattr(self, "_matrices"):
            return self.fit(corpus, callback=callback)
        self._matrices.check_whole()
        settings, n_threads = self._check(callback)
        if settings.matrix_shape != self._settings.matrix_shape:
            raise ValueError("dim, window and subwords cannot change between calls of partial_fit")
        position = Position.at_start(settings, draw_seed(self.random_state) + len(self.loss_))
        corpus = as_corpus(corpus, self._matrices.tokenizer, self.n_threads, self.verbose)
        matrices = self._matrices.grown_for(corpus, settings)
        run = Run(matrices, corpus, settings, position, n_threads)
        run.start_rows(first=len(self._matrices.outputs))
        matrices.copy_weights(self._matrices)
        return self._train(run, self.loss_, None, callback)

    def _check(
        self,
        callback: object = None,
        checkpoint: StrPath | None = None,
        checkpoint_seconds: float = 0,
        resume: bool = False,
    ) -> tuple[Settings, int]:
        """Finds every fault that can be found before the corpus is read."""
        as_tokenizer(self.tokenizer)
        instruction_set()
        check_random_state(self.random_state)
        check_checkpoint(checkpoint, checkpoint_seconds, resume)
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be a function of the model, not {callback!r}")
        values = {f.name: getattr(self, f.name) for f in fields(Settings) if f.name != "name"}
        return Settings(self._name, **values), openmp_thread_count(self.n_threads)

    def _train(
        self: Model,
        run: Run,
        earlier_losses: list[float],
        saver: Checkpoint | None,
        callback: Callable[[Model], object] | None,
    ) -> Model:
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
        if all(map(math.isnan, run.position.losses)):
            raise ValueError(
                "there was nothing to learn from: no sentence has two words left after min_count "
                "and sample; lower min_count, set sample=0, or use more text"
            )
        if saver:
            saver.save(run)
        matrices.drop_padding(settings.dim)
        self._adopt(settings, matrices, earlier_losses + run.position.losses)
        self.vectors_ = matrices.vectors(settings.dim)
        return self

    def _adopt(self, settings: Settings, matrices: Matrices, losses: list[float]) -> None:
        self._settings: Settings = settings
        self._matrices: Matrices = matrices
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
        write_model(path, self._settings, self._matrices, self.loss_, random_state=seed)

    # Written out because importing scikit-learn takes longer than many training runs.
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Gives the model's parameters, as scikit-learn's `clone` needs them.

        Parameters
        ----------
        deep : bool, default=True
            It has no effect, since no parameter is itself a model.

        Returns
        -------
        dict
            Each parameter's value, by name.
        """
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self: Model, **params: Any) -> Model:
        """Changes parameters. Their values are checked when training starts.

        Parameters
        ----------
        **params : dict
            New values, by name.

        Returns
        -------
        self
            The same model.
        """
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        vars(self).update(params)
        return self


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
    """Learns word vectors by predicting each word of a window of random size."""

    _name = "skipgram"


@with_shared_entries
@dataclass(eq=False, kw_only=True)
class CBOW(EmbeddingModel):
    """Learns word vectors by predicting a word from the mean of its context."""

    _name = "cbow"
    learning_rate: float = 0.05


@with_shared_entries
@dataclass(eq=False, kw_only=True)
class CWindow(EmbeddingModel):
    """Learns word vectors by predicting a word from its context, in order."""

    _name = "cwindow"
    learning_rate: float = 0.05


ARCHITECTURES: dict[str, type[EmbeddingModel]] = {
    model._name: model for model in (StructuredSkipGram, SkipGram, CBOW, CWindow)
}


def load_model(container: Container) -> EmbeddingModel:
    settings = Settings(**container.params["settings"])
    matrices = Matrices.from_container(container, settings)
    params = asdict(settings)
    model = ARCHITECTURES[params.pop("name")](
        **params, tokenizer=matrices.tokenizer, random_state=container.params.get("random_state")
    )
    model._adopt(settings, matrices, list(map(float, container.params["losses"])))
    model.vectors_ = matrices.vectors(settings.dim)
    return model
