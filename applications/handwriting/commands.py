"""`hmm handwriting`: train a character recogniser, use it, and score it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from applications import options
from applications.handwriting.show import show_readings, write_readings
from applications.reading import about, name_of
from applications.recognition.show import show_evaluation
from applications.terminal import note, say, say_json

if TYPE_CHECKING:
    from applications.handwriting import CharacterRecognizer, Drawing

app = typer.Typer(help="Recognise handwritten characters from pen strokes.", no_args_is_help=True)

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="JSON, InkML, UNIPEN or CSV; - for stdin.")
]
YDown = Annotated[
    bool | None,
    typer.Option(
        "--y-down/--y-up",
        help="Which way the file's y axis points; down is a screen's. By default it is detected.",
        show_default=False,
    ),
]


@app.command()
def train(
    file: File,
    output: options.SaveModel,
    y_down: YDown = None,
    states: Annotated[int, typer.Option("--states", min=1, help="States in each model.")] = 12,
    styles: Annotated[int, typer.Option("--styles", min=1, help="Models for each character.")] = 8,
    either_way: Annotated[
        bool, typer.Option("--either-way", help="Also accept characters that are drawn backwards.")
    ] = False,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Learn characters from labelled drawings."""
    options.check_outputs([file], output, writes=[".hmm"])
    from applications.handwriting import CharacterRecognizer

    drawings = _drawings(file, y_down)
    with about(name_of(file)):
        recognizer = CharacterRecognizer.train(
            drawings,
            n_states=states,
            n_styles=styles,
            either_way=either_way,
            seed=seed,
            threads=threads,
        )
    recognizer.save(output)
    labels, count = recognizer.labels, sum(not drawing.blank for drawing in drawings)
    if as_json:
        say_json({"model": output, "labels": labels, "drawings": count})
    else:
        say(f"Learnt {len(labels)} characters from {count:,} drawings: {', '.join(labels)}")
        say(f"Saved {output}")


@app.command()
def recognize(
    file: File,
    model: options.Model = None,
    y_down: YDown = None,
    top: options.Top = 3,
    output: options.Output = None,
    plot: options.Plot = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Say which character each drawing is, if any, and how sure that is."""
    options.check_outputs([file, model], output, plot=plot)
    recognizer, drawings = _recognizer(model), _drawings(file, y_down)
    readings, upright = recognizer.read(drawings, threads=threads)
    if plot:
        from applications.handwriting.plot import plot_readings

        plot_readings(recognizer, readings, upright).save(plot)
    if output:
        write_readings(readings, top, output)
    if as_json or not output:
        show_readings(readings, top, as_json)


@app.command()
def evaluate(
    file: File,
    model: options.Model = None,
    y_down: YDown = None,
    plot: options.Plot = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on labelled drawings that did not train it."""
    options.check_outputs([file, model], plot=plot)
    from applications.handwriting import evaluate_recognizer

    recognizer, drawings = _recognizer(model), _drawings(file, y_down)
    with about(name_of(file)):
        evaluation = evaluate_recognizer(recognizer, drawings, threads=threads)
    show_evaluation(evaluation, "drawings", as_json, plot)


def _drawings(file: Path, y_down: bool | None) -> "list[Drawing]":
    from applications.handwriting.read import read_and_describe

    drawings, description = read_and_describe(file, y_down)
    if description:
        note(description)
    return drawings


def _recognizer(model: Path | None) -> "CharacterRecognizer":
    from applications.handwriting import CharacterRecognizer

    return CharacterRecognizer.load(model) if model else CharacterRecognizer.shipped()
