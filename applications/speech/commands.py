"""`hmm speech`: train a word recogniser, use it, and score it."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from applications import options
from applications.recognition.show import runners_up, show_evaluation
from applications.terminal import explain, note, percent, say, say_json, say_table
from hmmcore import InputError
from hmmcore.support import progress

if TYPE_CHECKING:
    from applications.speech.corpus import Example
    from applications.speech.model import Recognition, WordRecognizer

app = typer.Typer(help="Recognise spoken words, with one HMM for each word.", no_args_is_help=True)

Folder = Annotated[
    Path,
    typer.Argument(
        metavar="DIR", help="A folder for each word, or files named WORD_SPEAKER_TAKE.wav."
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
    folder: Folder,
    output: options.SaveModel,
    takes: Takes = None,
    states: States = 12,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Learn a vocabulary from recordings; a few takes of each word are enough."""
    import warnings

    from applications.speech.model import WordRecognizer

    failures = _Failures()
    examples = _examples(folder, takes, failures, output=output)
    with warnings.catch_warnings(record=True) as remarks:
        warnings.simplefilter("always", UserWarning)
        recognizer = WordRecognizer.train(examples, n_states=states, seed=seed, threads=threads)
    for remark in remarks:
        note(remark.message)
    recognizer.save(output)
    words, used = recognizer.words, sum(example.utterance is not None for example in examples)
    if as_json:
        say_json({"model": output, "words": words, "recordings": used, "failed": failures.count})
    else:
        say(f"Learnt {len(words)} words from {used:,} recordings: {', '.join(words)}")
        say(f"Saved {output}")
    failures.finish()


@app.command()
def recognize(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="WAV, FLAC, OGG or MP3.")],
    model: options.Model = None,
    split: Annotated[
        bool, typer.Option("--split", help="Cut each recording into words at its pauses.")
    ] = False,
    pause: Annotated[
        float,
        typer.Option(
            "--pause", min=0.05, max=60, help="With --split, the shortest pause in seconds."
        ),
    ] = 0.2,
    top: options.Top = 3,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Say which word each recording holds, and how sure that is."""
    options.check_outputs([*files, model], plot=plot)
    from applications.speech.model import Recognition

    recognizer, failures = _recognizer(model), _Failures()
    results: list[tuple[Path, Recognition]] = []
    with progress("Listening", len(files)) as advance:
        for file in files:
            try:
                heard = recognizer.split(file, pause) if split else [recognizer.recognize(file)]
                results += [(file, each) for each in heard or [Recognition()]]
            except (InputError, OSError) as error:
                failures(error)
            advance(1)
    for file, each in results:
        if each.n_parts > 1:
            note(f"{file}: it has {each.n_parts} parts; if they are separate words, use --split.")
    if plot and results:
        from applications.speech.plot import plot_alignment

        drawn = dict.fromkeys(file for file, _ in results)
        plot_alignment(recognizer, *drawn, pause=pause if split else None).save(plot)
    if as_json:
        say_json([_record(file, each, top) for file, each in results])
    elif results:
        header = ["File", "Start", "End", "Word", "Confidence", "Then"][: 5 + (top > 1)]
        say_table(header, (_row(file, each, top)[: len(header)] for file, each in results))
    failures.finish()


@app.command()
def evaluate(
    folder: Folder,
    model: options.Model = None,
    by_speaker: Annotated[
        bool,
        typer.Option("--by-speaker", help="Leave each speaker out in turn, and train on the rest."),
    ] = False,
    takes: Takes = None,
    states: Annotated[
        int, typer.Option("--states", min=1, help="With --by-speaker, the states of each word.")
    ] = 12,
    seed: options.Seed = 0,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on labelled recordings that did not train it."""
    if by_speaker and model:
        raise InputError("--by-speaker trains a model for each speaker, so it takes no --model")
    from applications.speech.evaluate import evaluate_by_speaker, evaluate_recognizer
    from applications.speech.model import WordRecognizer

    failures = _Failures()
    if by_speaker:
        score = partial(
            evaluate_by_speaker, train=partial(WordRecognizer.train, n_states=states, seed=seed)
        )
    else:
        score = partial(evaluate_recognizer, _recognizer(model))
    evaluation = score(_examples(folder, takes, failures, model=model, plot=plot))
    show_evaluation(evaluation, "recordings", as_json, plot)
    failures.finish()


def _recognizer(model: Path | None) -> "WordRecognizer":
    from applications.speech.model import WordRecognizer

    return WordRecognizer.load(model) if model else WordRecognizer.shipped()


def _examples(
    folder: Path,
    takes: str | None,
    failures: _Failures,
    *,
    model: Path | None = None,
    output: Path | None = None,
    plot: Path | None = None,
) -> list["Example"]:
    from applications.speech.corpus import find_clips, read_examples

    wanted = None
    if takes is not None:
        if not (match := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", takes)):
            raise InputError(f"--takes must be a number or a range, such as 0-4, not {takes!r}")
        wanted = range(int(match[1]), int(match[2] or match[1]) + 1)
    clips = find_clips(folder, wanted)
    options.check_outputs([model, *(Path(str(clip.audio)) for clip in clips)], output, plot=plot)
    return read_examples(clips, failures)


def _record(file: Path, heard: "Recognition", top: int) -> dict[str, Any]:
    return {
        "file": file,
        "word": heard.word,
        "confidence": heard.confidence,
        "start": heard.start,
        "end": heard.end,
        "ranking": [{"word": word, "confidence": p} for word, p in heard.ranking[:top]],
    }


def _row(file: Path, heard: "Recognition", top: int) -> list[object]:
    from applications.speech.model import NO_WORD

    if heard.word is None:
        return [file, "", "", NO_WORD, "", ""]
    times = [f"{heard.start:.2f}", f"{heard.end:.2f}"]
    return [file, *times, heard.word, percent(heard.confidence), runners_up(heard.ranking, top)]
