"""The handwriting panel."""

from functools import cache

from applications.handwriting import CharacterRecognizer, Drawing, plot_states
from applications.play.exchange import Answer, Form, Image, Table
from applications.play.panels.teaching import MOST_EXAMPLES, labels_for, learned
from applications.terminal import percent

MOST_STROKES = 200
TOP = 3

_shipped = cache(CharacterRecognizer.shipped)


def recognize(form: Form) -> Answer:
    """Read the drawing, with the user's model if they have taught one."""
    own = form.file("model")
    recognizer = CharacterRecognizer.load(own) if own else _shipped()
    drawing = Drawing(form.items("strokes", MOST_STROKES), y_down=True)
    if drawing.blank:
        return Answer("A dot has no shape to read")
    reading = recognizer.recognize(drawing)
    headline = f"“{reading.label}”, with probability {percent(reading.confidence)}"
    answers = [*reading.ranking[:TOP], ("(no shape that it knows)", reading.unknown)]
    rows = [(label, percent(p)) for label, p in sorted(answers, key=lambda pair: -pair[1])]
    caption = "The pen's path from the black dot, coloured by the state that explains each step."
    return Answer(
        f"None of {', '.join(recognizer.labels)}" if reading.label is None else headline,
        images=[Image.of(plot_states(recognizer, drawing), caption)],
        tables=[Table("The likeliest answers", ["Shape", "Probability"], rows)],
    )


def train(form: Form) -> Answer:
    """Learn the user's shapes."""
    examples = form.items("drawings", MOST_EXAMPLES)
    labels = labels_for(form, examples)
    pairs = zip(examples, labels, strict=True)
    recognizer = CharacterRecognizer.train([Drawing(*pair, y_down=True) for pair in pairs])
    return Answer(learned(labels), model=form.saved(recognizer.save))
