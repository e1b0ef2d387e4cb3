"""`hmm speech`: train a word recogniser, use it, and score it."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from applications import options
from applications.recognition.show import show_evaluation
from applications.terminal import explain, note, say, say_json
from hmmcore import InputError
from hmmcore.support import progress

if TYPE_CHECKING:
    from applications.speech.corpus import Example
    from applications.speech.model import WordRecognizer

app = typer.Typer(help="Recognise spoken words, with one HMM for each word.", no_args_is_help=True)

Recordings = Annotated[
    Path,
    typer.Argument(
        metavar="DIR|TRANSCRIPTS",
        help="A folder for each word, files named WORD_SPEAKER_TAKE.wav, or a table with the "
        "columns file, words and perhaps speaker.",
    ),
]
Takes = Annotated[
    str | None,
    typer.Option("--takes", metavar="FIRST-LAST", help="Use only these takes, as in 0-4."),
]
States = Annotated[int, typer.Option("--states", min=1, help="States in each word's model.")]


class _Failures:
    """Reports each bad file as it is met, so that the rest of a batch is still done."""

    count = 0

    def __call__(self, error: Exception) -> None:
        self.count += 1
        note(f"Error: {explain(error)}")

    def finish(self) -> None:
        if self.count:
            raise typer.Exit(1)


@app.command()
def train(
    recordings: Recordings,
    output: options.SaveModel,
    takes: Takes = None,
    states: States = 12,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Learn a vocabulary from recordings; a few takes of each word are enough."""
    from applications.speech.model import WordRecognizer

    failures = _Failures()
    examples = _examples(recordings, takes, failures, output=output)
    recognizer = WordRecognizer.train(examples, n_states=states, seed=seed, threads=threads)
    recognizer.save(output)
    words, marks = recognizer.words, set(recognizer.trained_on.tolist())
    used = sum(example.fingerprint in marks for example in examples)
    if as_json:
        say_json({"model": output, "words": words, "recordings": used, "failed": failures.count})
    else:
        say(f"Learnt {len(words)} words from {used:,} recordings: {', '.join(words)}")
        say(f"Saved {output}")
    failures.finish()


@app.command()
def recognize(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="WAV, FLAC, OGG or MP3.")],
    model: options.Model = None,
    split: Annotated[
        bool, typer.Option("--split", help="Read each recording as a string of words.")
    ] = False,
    pause: Annotated[
        float,
        typer.Option(
            "--pause", min=0, max=60, help="With --split, the least seconds between two words."
        ),
    ] = 0,
    top: options.Top = 3,
    plot: options.Plot = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Say which word each recording holds, and how sure that is."""
    if not split:
        options.refuse_unused(context, "without --split", "--pause")
    options.check_outputs([*files, model], plot=plot)
    from applications.speech.model import Recognition
    from applications.speech.show import show_recognitions

    recognizer, failures = _recognizer(model), _Failures()
    results: list[tuple[Path, Recognition]] = []
    with progress("Listening", len(files)) as advance:
        for file in files:
            try:
                if split:
                    heard = recognizer.split(file, pause, threads=threads) or [Recognition()]
                else:
                    heard = [recognizer.recognize(file, threads=threads)]
                results += [(file, each) for each in heard]
            except (InputError, OSError) as error:
                failures(error)
            advance(1)
    if plot and results:
        from applications.speech.plot import plot_alignment

        drawn = dict.fromkeys(file for file, _ in results)
        plot_alignment(recognizer, *drawn, pause=pause if split else None).save(plot)
    show_recognitions(results, top, as_json)
    failures.finish()


@app.command()
def evaluate(
    context: typer.Context,
    recordings: Recordings,
    model: options.Model = None,
    by_speaker: Annotated[
        bool,
        typer.Option("--by-speaker", help="Leave speakers out in turn, and train on the rest."),
    ] = False,
    takes: Takes = None,
    states: Annotated[
        int, typer.Option("--states", min=1, help="With --by-speaker, the states of each word.")
    ] = 12,
    seed: options.Seed = 0,
    plot: options.Plot = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on labelled recordings that did not train it."""
    if by_speaker:
        options.refuse_unused(context, "with --by-speaker, which trains its own models", "--model")
    else:
        options.refuse_unused(context, "without --by-speaker", "--states", "--seed")
    from applications.speech.evaluate import evaluate_by_speaker, evaluate_recognizer
    from applications.speech.model import NO_WORD, WordRecognizer

    failures = _Failures()
    if by_speaker:
        fit = partial(WordRecognizer.train, n_states=states, seed=seed, threads=threads)
        score = partial(evaluate_by_speaker, train=fit)
    else:
        score = partial(evaluate_recognizer, _recognizer(model))
    examples = _examples(recordings, takes, failures, model=model, plot=plot)
    noun = "words" if any(len(example.words) > 1 for example in examples) else "recordings"
    show_evaluation(score(examples, threads=threads), noun, as_json, plot, NO_WORD)
    failures.finish()


def _recognizer(model: Path | None) -> "WordRecognizer":
    from applications.speech.model import WordRecognizer

    return WordRecognizer.load(model) if model else WordRecognizer.shipped()


def _examples(
    source: Path,
    takes: str | None,
    failures: _Failures,
    *,
    model: Path | None = None,
    output: Path | None = None,
    plot: Path | None = None,
) -> list["Example"]:
    from applications.speech.clips import clips_in, transcript_table
    from applications.speech.corpus import read_examples
    from applications.speech.layouts import find_clips

    if source.is_dir() or not source.exists():
        clips = find_clips(source, None if takes is None else _take_numbers(takes))
    elif takes is not None:
        raise typer.BadParameter("--takes has no effect with a table of transcripts")
    else:
        table = transcript_table(source)
        note(table.description)
        clips = clips_in(table, source.parent)
    inputs = [source, model, *(Path(str(clip.audio)) for clip in clips)]
    options.check_outputs(inputs, output, plot=plot, writes=[".hmm"])
    return read_examples(clips, failures)


def _take_numbers(takes: str) -> range:
    if not (match := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", takes)):
        raise InputError(f"--takes must be a number or a range, such as 0-4, not {takes!r}")
    return range(int(match[1]), int(match[2] or match[1]) + 1)
