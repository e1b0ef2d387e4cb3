"""The speech panel."""

from functools import cache

from applications.play.exchange import Answer, Form, Image, Table
from applications.play.panels.teaching import labels_for, learned
from applications.speech import RATE, Clip, WordRecognizer, plot_alignment, read_audio
from applications.terminal import percent
from hmmcore import InputError

MOST_SECONDS = 60  # The words of a longer recording could not be read on one spectrogram.

_shipped = cache(WordRecognizer.shipped)


def recognize(form: Form) -> Answer:
    """Read the words of a recording, with the user's model if they have taught one."""
    own, file = form.file("model"), form.file("sound")
    if file is None:
        raise InputError("there is no recording")
    recognizer = WordRecognizer.load(own) if own else _shipped()
    sound = read_audio(file, MOST_SECONDS), RATE
    heard = recognizer.split(sound)
    rows = [
        (
            f"{each.start:.2f}",
            f"{each.end:.2f}",
            each.word or "(unknown)",
            percent(each.confidence if each.word else each.unknown),
        )
        for each in heard
    ]
    if any(each.word for each in heard):
        headline = f"“{' '.join(each.word or '?' for each in heard)}”"
    else:
        headline = f"None of {', '.join(recognizer.words)}"
    caption = "The spectrogram, with each word that was heard and the states of its model."
    return Answer(
        headline,
        images=[Image.of(plot_alignment(recognizer, sound, split=True), caption)],
        tables=[Table("Words", ["From, s", "To, s", "Word", "Confidence"], rows)] if rows else [],
    )


def train(form: Form) -> Answer:
    """Learn the user's words."""
    files = form.files.get("sounds", ())
    labels = labels_for(form, files)
    recognizer = WordRecognizer.train(list(map(Clip, files, labels)))
    return Answer(learned(labels), model=form.saved(recognizer.save))
