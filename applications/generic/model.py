"""A model that remembers which columns of a table it reads."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from warnings import warn

from applications.generic.applying import (
    Applied,
    beside,
    by_row,
    has_streams,
    kinds_of,
    streams_of,
)
from applications.generic.columns import Columns, Steps, labels_of, steps_of, weights_of
from applications.generic.fitting import Learned, learn
from applications.generic.grids import FrameGrid, Grid
from applications.generic.kinds import Kind
from applications.generic.symbols import state_names
from applications.generic.typed import content_of, model_of, parse_content
from applications.reading import about, name_of, read_text
from applications.tables import find_heading
from hmmcore import HMM, InputError, InputWarning, storage
from hmmcore.support import FilePath

if TYPE_CHECKING:
    import pandas as pd

AS_MISSING = "decoding treats that as a missing value"
AS_IMPOSSIBLE = "a sequence with one scores -inf"


@dataclass(frozen=True)
class TableModel:
    """A hidden Markov model of the rows of a DataFrame.

    Attributes:
        hmm: The model itself.
        columns: Where a table holds its sequences.
        learned: After `fit`, the log-likelihood, the learner's `Fit` and any `Selection`.

    Example:
        >>> import pandas as pd
        >>> frame = pd.DataFrame({"lux": [2.5, 3.1, 410.0, 432.5, 398.2, 1.9]})
        >>> model = TableModel.fit(frame, "lux", states=2)
        >>> model.decode(frame)["state"].value_counts().tolist()
        [3, 3]
    """

    hmm: HMM
    columns: Columns = field(default_factory=Columns)
    learned: Learned | None = field(default=None, repr=False, compare=False)

    @classmethod
    def fit(
        cls,
        frame: "pd.DataFrame",
        columns: str | Iterable[str] = (),
        states: int | Iterable[int] | None = None,
        *,
        by: str | None = None,
        wide: str | None = None,
        kind: Kind | Sequence[Kind | None] | None = None,
        labels: str | None = None,
        weights: str | None = None,
        missing: Iterable[str] = (),
        **options: Any,
    ) -> Self:
        """Learn a model from a table.

        Args:
            frame: The table, with the rows of each sequence in order of time.
            columns: What is observed at each step, when a row is a step.
            states: The number of states, or several numbers to choose among.
            by: The column that names the sequence of each row. Without it, all rows are one.
            wide: In place of `columns`, "FIRST:LAST": the steps, when a row is a sequence.
            kind: "symbols", "measurements" or "counts", for all columns of numbers or for each
                column. By default, fractions are measurements, and text and a few whole numbers
                are symbols.
            labels: In place of `states`, the column of known states.
            weights: The column with each sequence's weight.
            missing: What stands for a missing value, besides NaN and `None`.
            options: `clusters`, `end`, `method` ("em", "vb" or "gibbs"), `criterion`, `folds`, and
                the learner's own, such as `seed` and `pseudocount`.
        """
        if (states is None) == (labels is None):
            raise InputError("give either a number of states or a column of labels")
        where = Columns(_texts(columns), wide, by, _texts(missing))
        table = FrameGrid(frame)
        steps = steps_of(table, where, [kind] if isinstance(kind, str) else kind or ())
        counts = sorted(set(states)) if isinstance(states, Iterable) else [states or 0]
        learned = learn_table(table, steps, where, counts, labels, weights, **options)
        return cls(learned.model, where, learned)

    def decode(
        self, frame: "pd.DataFrame", *, posterior: bool = False, threads: int | None = None
    ) -> "pd.DataFrame":
        """Return the rows, with `state`, the probability `p_<state>` of each, and `surprise`.

        `state` is on the best path, or with `posterior` the likeliest at its step. A wide table
        comes back long, with a row for each step. An unknown symbol counts as missing.
        """
        steps = self.steps(FrameGrid(frame))
        applied = Applied.of(self.hmm, steps, AS_MISSING, threads)
        lines, answers = by_row(steps, applied.decoded(applied.paths(posterior)))
        rows = frame.iloc[
            lines, [at for at in range(frame.shape[1]) if at not in (steps.span or ())]
        ]
        if all(name.isdecimal() and str(int(name)) == name for name in state_names(self.hmm)):
            answers["state"] = answers["state"].astype(int)
        return rows.set_axis(beside(list(rows.columns), list(answers)), axis=1).assign(**answers)

    def score(self, frame: "pd.DataFrame", *, threads: int | None = None) -> "pd.DataFrame":
        """Return a row for each sequence: `sequence`, `steps`, `log_likelihood` and `unknown`.

        `unknown` counts the steps with a symbol that the model lacks; their sequence scores -inf.
        A model with clusters adds `cluster` and the probability of each.
        """
        import pandas as pd

        table = FrameGrid(frame)
        steps = self.steps(table)
        scores = pd.DataFrame(Applied.of(self.hmm, steps, AS_IMPOSSIBLE, threads).scores())
        if self.columns.by and (at := find_heading(table.headings, self.columns.by)) is not None:
            ids = frame.iloc[:, at]  # In their own type, so that the result can be merged.
            scores["sequence"] = (ids if steps.span else ids[~ids.astype(str).duplicated()]).array
        return scores.infer_objects()

    def steps(self, table: Grid) -> Steps:
        """Return the sequences of a table, from the columns that this model reads."""
        columns, kinds = self.columns, kinds_of(self.hmm)
        if (len(columns.names) or bool(columns.wide)) != len(kinds):
            raise InputError(f"the model reads {len(kinds)} column(s); name each with --column")
        if not columns.by or find_heading(table.headings, columns.by) is not None:
            return steps_of(table, columns, kinds)
        steps = steps_of(table, replace(columns, by=None), kinds)
        so = "its rows are numbered" if columns.wide else "all its rows are one sequence"
        warn(f"{table.name} has no column {columns.by!r}, so {so}", InputWarning, stacklevel=3)
        return steps

    def content(self) -> dict[str, Any]:
        """Return the keys and values of the model as it would be typed."""
        table = {key: value for key, value in asdict(self.columns).items() if value}
        return content_of(self.hmm) | ({"table": table} if table else {})

    def save(self, file: FilePath) -> None:
        """Write the model and its columns. `HMM.load` reads the file too."""
        storage.save(file, "HMM", self.hmm.to_dict() | {"table": asdict(self.columns)})

    @classmethod
    def load(cls, file: FilePath) -> Self:
        """Read a model that `save` or `HMM.save` wrote, or one typed as TOML or JSON."""
        if Path(file).is_file():
            with Path(file).open("rb") as stream:
                if stream.read(2) in (b"PK", b""):
                    return storage.load(file, "HMM", lambda c: cls._of(HMM.from_dict(c), c))
        text = read_text(file)
        with about(name_of(file)):
            content = parse_content(text)
            return cls._of(model_of(content), content)

    @classmethod
    def _of(cls, hmm: HMM, content: dict[str, Any]) -> Self:
        table = content.get("table", {})
        if not isinstance(table, dict) or table.keys() - asdict(Columns()).keys():
            raise InputError("'table' may have 'names', 'wide', 'by' and 'missing'")
        names, missing = _texts(table.get("names", ())), _texts(table.get("missing", ()))
        wide, by = (str(table[key]) if table.get(key) else None for key in ("wide", "by"))
        if not table and has_streams(hmm) and getattr(hmm.emission_model, "names", None):
            names = tuple(streams_of(hmm))
        return cls(hmm, Columns(names, wide, by, missing))


def load_model(file: FilePath) -> HMM:
    """Read an `HMM` that was saved, or typed as TOML or JSON."""
    return TableModel.load(file).hmm


def learn_table(
    table: Grid | None,
    steps: Steps,
    columns: Columns,
    states: Sequence[int],
    labels: str | None,
    weights: str | None,
    **options: Any,
) -> Learned:
    """Call `learn` with the labels and the weights that a table holds."""
    if table is None:
        return learn(steps, states, **options)
    if weights:
        options["weights"] = weights_of(table, weights, steps)
    if labels and table.position(labels) in map(table.position, columns.names):
        raise InputError(f"{labels!r} cannot be both observed and the hidden state")
    return learn(
        steps, labels_of(table, labels, steps, columns.missing) if labels else states, **options
    )


def _texts(given: Any) -> tuple[str, ...]:
    """Return one name or several as a tuple of strings."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given if several else [given]))
