"""`hmm handwriting`: train a character recogniser, use it, and score it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from applications import options
from applications.reading import about, name_of
from applications.recognition.show import runners_up, show_evaluation
from applications.terminal import percent, say, say_json, say_table

if TYPE_CHECKING:
    from applications.handwriting.model import CharacterRecognizer

app = typer.Typer(help="Recognise handwritten characters from pen strokes.", no_args_is_help=True)

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="UNIPEN, JSON strokes or 8-point CSV; - for stdin.")
]
YDown = Annotated[
    bool, typer.Option("--y-down", help="The file's y axis points down, as a screen's does.")
]


@app.command()
def train(
    file: File,
    output: options.SaveModel,
    y_down: YDown = False,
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
    options.check_outputs([file], output)
    from applications.handwriting import CharacterRecognizer, read_drawings

    drawings = read_drawings(file, y_down=y_down)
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
    labels = recognizer.labels
    if as_json:
        say_json({"model": output, "labels": labels, "drawings": len(drawings)})
    else:
        say(f"Learnt {len(labels)} characters from {len(drawings):,} drawings: {', '.join(labels)}")
        say(f"Saved {output}")


@app.command()
def recognize(
    file: File,
    model: options.Model = None,
    y_down: YDown = False,
    top: options.Top = 3,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Say which character each drawing is, and how sure that is."""
    options.check_outputs([file, model], plot=plot)
    from applications.handwriting import read_drawings

    recognizer, drawings = _recognizer(model), read_drawings(file, y_down=y_down)
    readings = list(enumerate(recognizer.recognize_many(drawings), 1))
    if plot:
        from applications.handwriting import plot_states

        plot_states(recognizer, *drawings).save(plot)
    if as_json:
        say_json(
            [
                {
                    "drawing": number,
                    "label": each.label,
                    "confidence": each.confidence,
                    "ranking": [{"label": name, "confidence": p} for name, p in each.ranking[:top]],
                }
                for number, each in readings
            ]
        )
        return
    header = ["Drawing", "Label", "Confidence", "Then"][: 3 + (top > 1)]
    rows = ((n, r.label, percent(r.confidence), runners_up(r.ranking, top)) for n, r in readings)
    say_table(header, (row[: len(header)] for row in rows))


@app.command()
def evaluate(
    file: File,
    model: options.Model = None,
    y_down: YDown = False,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Score a model on labelled drawings that did not train it."""
    options.check_outputs([file, model], plot=plot)
    from applications.handwriting import evaluate_recognizer, read_drawings

    recognizer, drawings = _recognizer(model), read_drawings(file, y_down=y_down)
    with about(name_of(file)):
        evaluation = evaluate_recognizer(recognizer, drawings)
    show_evaluation(evaluation, "drawings", as_json, plot)


def _recognizer(model: Path | None) -> "CharacterRecognizer":
    from applications.handwriting import CharacterRecognizer

    return CharacterRecognizer.load(model) if model else CharacterRecognizer.shipped()
