"""The island finder: an HMM over bases, and the rules that turn its states into islands."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

import hmm_datasets
from applications.dna.annotation import Annotation, Intervals, read_intervals
from applications.dna.batches import BLOCK_SIZE, Batch, batches
from applications.dna.calling import ISLAND, OTHER, REPEAT, call_islands, worth_decoding
from applications.dna.choices import METHODS, ORDER, Method, check_choice
from applications.dna.decode import decode
from applications.dna.islands import PERCENT, Islands, Rules
from applications.dna.read import Record, Source, read_records
from applications.dna.regions import Region
from applications.dna.symbols import BASES, Codes
from applications.dna.textbook import ISLAND_STATES, textbook_hmm
from applications.dna.training import LOOK_ALIKE, STATES, learn
from hmmcore import HMM, InputError, Sequences, storage
from hmmcore.support import FilePath

KIND = "CpG island finder"


@dataclass(frozen=True, eq=False, repr=False)
class IslandModel:
    """Finds CpG islands.

    Attributes:
        hmm: A model with named states, over the symbols 0 to 3 for A, C, G and T.
        island_states: The states that mean "in an island".
        repeat_states: The states that mean "in a repeat"; their CpGs do not extend an island.
        rules: How decoded bases become islands, unless `find` is given others.
        trained_on: The parts of the records that trained it, where its scores would flatter it.

    Example:
        >>> import hmm_datasets
        >>> islands = IslandModel.shipped().find(hmm_datasets.embedded("hg38-excerpt"))
        >>> islands[0].chrom, islands[0].gc > 0.5
        ('hg38_chr16', True)
    """

    hmm: HMM
    island_states: Sequence[str] = ("island",)
    repeat_states: Sequence[str] = ()
    rules: Rules = field(default_factory=Rules)
    trained_on: Intervals = field(default_factory=lambda: Intervals.of([]))

    def __post_init__(self) -> None:
        named = {*self.island_states, *self.repeat_states}
        if not self.island_states or not named <= set(self.hmm.states or ()):
            raise InputError(f"the HMM must have states with the names {sorted(named)}")
        if self.hmm.symbols is not None or self.hmm.n_symbols != len(BASES):
            raise InputError("the HMM must have four unnamed symbols, 0 to 3 for A, C, G and T")

    def __repr__(self) -> str:
        return f"<IslandModel with states {', '.join(map(str, self.hmm.states or ()))}>"

    @classmethod
    @cache
    def shipped(cls) -> "IslandModel":
        """Return the four-state model trained on human chr20 and UCSC's islands."""
        return cls.load(hmm_datasets.embedded("cpg-model"))

    @classmethod
    def textbook(cls) -> "IslandModel":
        """Return the eight-state island and background model of Durbin and others."""
        return cls(textbook_hmm(), ISLAND_STATES, rules=Rules(ends="trim"))

    @classmethod
    def train(
        cls,
        source: Source,
        islands: Annotation,
        repeats: Annotation | None = None,
        *,
        region: str | Region | None = None,
        order: int = ORDER,
        states: Sequence[str] = STATES,
    ) -> "IslandModel":
        """Learn from sequences whose islands are known.

        Args:
            source: The DNA; see `read_records`. Records with no listed island are left out.
            islands: The known islands; see `read_intervals`.
            repeats: Known repeats, such as Alus, which are learned as background.
            region: Learn from this part alone, as in "chr20:1-32000000".
            order: How many earlier bases an emission depends on.
            states: "background", "island", and any of "GC-rich" and "look-alike" (what meets
                UCSC's rule and is not listed). A state that labels no base is dropped.
        """
        known = read_intervals(islands)
        masked = None if repeats is None else read_intervals(repeats)
        hmm, rules, used = learn(read_records(source, region), known, masked, order, states)
        look_alikes = tuple({STATES[LOOK_ALIKE]} & set(hmm.states or ()))
        return cls(hmm, repeat_states=look_alikes, rules=rules, trained_on=used)

    def find(
        self,
        source: Source,
        region: str | Region | None = None,
        *,
        method: Method = "posterior",
        rules: Rules | None = None,
        threads: int | None = None,
        block_size: int = BLOCK_SIZE,
    ) -> Islands:
        """Return the islands in some DNA.

        Args:
            source: A file, a string of bases, a `SeqRecord`, or many; see `read_records`.
            region: Search this part alone, as in "chr20:1001-2000". Positions stay the record's.
            method: "posterior" judges each base by itself; "viterbi" follows the best path.
            rules: Rules to use in place of the model's own.
            threads: By default `HMM_THREADS`, or all cores, up to 8. It never changes the result.
            block_size: How many bases are handled together. It never changes the result.
        """
        check_choice("method", method, METHODS)
        rules = rules or self.rules
        label = partial(self._label, method=method, threshold=rules.threshold)

        def search(batch: Batch) -> Islands:
            parts = worth_decoding(batch, rules)
            decoded = decode(label, parts.array, parts.stretches, threads, block_size)
            return Islands.of(batch, call_islands(parts, decoded, rules))

        return Islands.join(map(search, batches(read_records(source, region), block_size)))

    def posterior(
        self, source: Source, region: str | Region | None = None, *, threads: int | None = None
    ) -> NDArray[np.float32]:
        """Return the probability that each base of one record is in an island; 0 in a gap."""
        batch = Batch.of([only_record(source, region)])
        track = np.zeros(len(batch.codes), np.float32)
        for start, tile in self.posterior_tiles(batch, threads):
            track[start : start + len(tile)] = tile
        return track

    def posterior_tiles(
        self, batch: Batch, threads: int | None = None
    ) -> Iterator[tuple[int, NDArray[np.float64]]]:
        """Yield the posterior of a batch piece by piece, each with its start; gaps are left out."""
        return decode(lambda x: self._smooth(x)[:, 0], batch.array, batch.stretches, threads)

    def save(self, file: FilePath) -> None:
        """Write the model to one file."""
        content = {
            "hmm": self.hmm.to_dict(),
            "island_states": list(self.island_states),
            "repeat_states": list(self.repeat_states),
            "rules": asdict(self.rules),
            "trained_on": {"names": list(self.trained_on.names), "spans": self.trained_on.spans},
        }
        storage.save(file, KIND, content)

    @classmethod
    def load(cls, file: FilePath) -> "IslandModel":
        """Read a model that `save` wrote."""

        def build(content: dict[str, Any]) -> IslandModel:
            names, spans = content["trained_on"]["names"], content["trained_on"]["spans"]
            return cls(
                HMM.from_dict(content["hmm"]),
                tuple(content["island_states"]),
                tuple(content["repeat_states"]),
                Rules(**content["rules"]),
                Intervals.of(zip(names, *spans.T.tolist(), strict=True)),
            )

        return storage.load(file, KIND, build)

    @cached_property
    def _membership(self) -> NDArray[np.float64]:
        """Shape (states, 2): whether each state is an island state, and a repeat state."""
        states = self.hmm.states or ()
        return np.array([(s in self.island_states, s in self.repeat_states) for s in states], float)

    def _smooth(self, x: Sequences) -> NDArray[np.float64]:
        """Return, for each base, the probability of an island and of a repeat."""
        return self.hmm.smooth(x, threads=1).values @ self._membership  # type: ignore[no-any-return]

    def _label(self, x: Sequences, method: Method, threshold: float) -> Codes:
        """Return, for each base, what it is decoded as and its posterior in percent."""
        island, repeat = self._smooth(x).T
        if method == "viterbi":
            path = self.hmm.viterbi(x, threads=1).states.values
            is_island, is_repeat = self._membership.T.astype(bool).take(path, axis=1)
        else:
            is_island, is_repeat = island > threshold, repeat > 0.5
        result = np.full((2, len(island)), OTHER, np.uint8)
        result[0, is_repeat] = REPEAT
        result[0, is_island] = ISLAND
        result[1] = np.rint(island * PERCENT)
        return result.T


def only_record(source: Source, region: str | Region | None) -> Record:
    """Return the one record that `source` and `region` describe."""
    records = list(islice(read_records(source, region), 2))
    if len(records) != 1:
        found = (
            f"several; choose one with a region, such as {records[0].name!r}" if records else "none"
        )
        raise InputError(f"this needs one record with a sequence, and there are {found}")
    return records[0]
