"""The island finder: an HMM over bases, and the rules that turn its states into islands."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import hmm_datasets
from applications.dna.annotated import Annotated
from applications.dna.annotation import Annotation, read_intervals
from applications.dna.batches import BLOCK_SIZE, Batch
from applications.dna.calling import ISLAND, OTHER, REPEAT, Decoded, call_islands
from applications.dna.choices import METHODS, ORDER, Method, check_choice
from applications.dna.decode import STEPS, observations, with_margins
from applications.dna.durbin import ISLAND_STATES, durbin_hmm
from applications.dna.intervals import Intervals
from applications.dna.islands import PERCENT, Island, Islands, Rules
from applications.dna.labelling import self_labelled
from applications.dna.read import only_record, read_records
from applications.dna.regions import Region
from applications.dna.rule import find_by_rule
from applications.dna.search import search
from applications.dna.sources import Source
from applications.dna.spans import Spans, deal, dense_segments, end_to_end, gather, lengths
from applications.dna.symbols import BASES
from applications.dna.training import LOOK_ALIKE, STATES, learn
from hmmcore import HMM, InputError, Sequences, storage
from hmmcore.support import FilePath, Floats

KIND = "CpG island finder"
# Without a mask the model must doubt every dense segment. One that a mask has left standing has
# this many times the odds of being an island.
MASKED_ODDS = 50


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
        return cls(durbin_hmm(), ISLAND_STATES, rules=Rules(ends="trim"))

    @classmethod
    def train(
        cls,
        source: Source,
        islands: Annotation | None = None,
        repeats: Annotation | None = None,
        *,
        region: str | Region | None = None,
        order: int = ORDER,
        states: Sequence[str] = STATES,
        masked: bool = False,
        any_genome: bool = False,
        threads: int | None = None,
    ) -> "IslandModel":
        """Learn from a genome, with or without a list of its islands.

        Args:
            source: The DNA; see `read_records`.
            islands: The known islands; see `read_intervals`. Records with none are left out. By
                default, the islands are the segments of UCSC's rule whose words are not repeated.
            repeats: Known repeats, such as Alus, which are learned as background.
            region: Learn from this part alone, as in "chr20:1-32000000".
            order: How many earlier bases an emission depends on.
            states: "background", "island", and any of "GC-rich" and "look-alike" (what meets
                UCSC's rule and is not listed). A state that labels no base is dropped.
            masked: Without `islands`, take lower case as repeats when labelling the genome.
            any_genome: Without `islands`, label the genome even if it is not poor in CpG.
            threads: By default `HMM_THREADS`, or all cores. It never changes the result.

        Raises:
            InputError: There is too little to learn from, or the genome can have no islands.
        """
        listed = Intervals.of([]) if repeats is None else read_intervals(repeats)
        records = read_records(source, region, masked=masked)
        if islands is None:
            hmm, used = learn(self_labelled(records, listed, any_genome), order, states, threads)
            rules = Rules(any_genome=any_genome)
        elif masked or any_genome:
            raise InputError("masked and any_genome label a genome whose islands are not given")
        else:
            examples = Annotated(records, read_intervals(islands), listed)
            hmm, used = learn(examples, order, states, threads)
            rules = examples.rules()
        look_alikes = (STATES[LOOK_ALIKE],) if STATES[LOOK_ALIKE] in (hmm.states or ()) else ()
        return cls(hmm, repeat_states=look_alikes, rules=rules, trained_on=used)

    def find(
        self,
        source: Source,
        region: str | Region | None = None,
        *,
        method: Method = "posterior",
        masked: bool = False,
        rules: Rules | None = None,
        threads: int | None = None,
        block_size: int = BLOCK_SIZE,
    ) -> Islands:
        """Return the islands in some DNA. Where that is not poor in CpG, warn and call none.

        Args:
            source: A file, a string of bases, a `SeqRecord`, or many; see `read_records`.
            region: Search this part alone, as in "chr20:1001-2000". Positions stay the record's.
            method: "posterior" judges each base by itself; "viterbi" follows the best path;
                "rule" is `find_by_rule`, with no model.
            masked: Take lower case as repeats.
            rules: Rules to use in place of the model's own.
            threads: By default `HMM_THREADS`, or all cores. It never changes the result.
            block_size: How many bases are handled together. It never changes the result.
        """
        check_choice("method", method, METHODS)
        chosen = rules or self.rules
        if method == "rule":
            return find_by_rule(source, region, masked=masked, rules=chosen)
        threshold = chosen.threshold
        if masked and chosen.ends == "ucsc":
            # The posterior that reaches the threshold once its odds are multiplied.
            threshold /= threshold + MASKED_ODDS * (1 - threshold)

        def call(batch: Batch) -> list[Island]:
            parts = batch.stretches
            if chosen.ends == "ucsc":
                # Every island then lies in a dense segment, and the rest could not be reported.
                dense = dense_segments(batch.array, parts, chosen.min_length)
                parts = with_margins(
                    self.hmm, batch.array, dense, parts, threads, method == "viterbi"
                )
            decoded = self._decode(batch, parts, method, threshold, threads)
            return call_islands(batch, decoded, chosen)

        return search(read_records(source, region, masked=masked), call, chosen, block_size)

    def posterior(
        self,
        source: Source,
        region: str | Region | None = None,
        *,
        masked: bool = False,
        threads: int | None = None,
    ) -> NDArray[np.float32]:
        """Return the probability that each base of one record is in an island; 0 in a gap."""
        record = only_record(source, region, masked)
        track = np.zeros(len(record.codes), np.float32)
        for start, tile in self.posterior_tiles(Batch.of([record]), threads):
            track[start : start + len(tile)] = tile
        return track

    def posterior_tiles(
        self, batch: Batch, threads: int | None = None
    ) -> Iterator[tuple[int, NDArray[np.float64]]]:
        """Yield the posterior of a batch piece by piece, each with its start; gaps are left out.

        In an alignment, a dash has the value of the base before it.
        """
        x = observations(batch.array, batch.stretches)
        blocks = (block[:, 0] for _, block in self._smooth(x, threads))
        for place, tile, last in deal(blocks, batch.stretches):
            yield batch.in_columns(place, tile, last)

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

        return storage.load(file, KIND, build, migrations={1: _from_version_1})

    @cached_property
    def _membership(self) -> NDArray[np.float64]:
        """Shape (states, 2): whether each state is an island state, and a repeat state."""
        states = self.hmm.states or ()
        return np.array([(s in self.island_states, s in self.repeat_states) for s in states], float)

    def _smooth(self, x: Sequences, threads: int | None) -> Iterator[tuple[int, Floats]]:
        """Yield blocks of each base's probabilities of an island and of a repeat."""
        if len(x):
            for first, block in self.hmm.smooth_blocks(x, STEPS, threads=threads):
                yield first, block @ self._membership

    def _decode(
        self, batch: Batch, parts: Spans, method: Method, threshold: float, threads: int | None
    ) -> Decoded:
        codes = gather(batch.array, parts)
        x = observations(codes, end_to_end(lengths(parts)))
        labels, percent = np.full((2, len(codes)), OTHER, np.uint8)
        for first, block in self._smooth(x, threads):
            here, (island, repeat) = slice(first, first + len(block)), block.T
            percent[here] = np.rint(island * PERCENT)
            labels[here][repeat > 0.5] = REPEAT
            labels[here][island > threshold] = ISLAND
        if method == "viterbi" and len(x):
            label_of_state = np.select(list(self._membership.T > 0), [ISLAND, REPEAT], OTHER)
            path = self.hmm.viterbi(x, threads=threads).states.values
            labels = label_of_state.astype(np.uint8)[path]
        return Decoded(parts, codes, labels, percent)


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Let a model that learned islands unlike UCSC's go on calling them, whatever the genome."""
    own_kind = content["rules"]["ends"] != "ucsc" and bool(len(content["trained_on"]["names"]))
    return content | {"rules": content["rules"] | {"any_genome": own_kind}}
