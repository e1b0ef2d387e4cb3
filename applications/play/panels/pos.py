"""The tagging panel."""

from functools import cache

from applications.play.exchange import Answer, Form, Image, Table
from applications.pos import TaggingModel, plot_tag_probabilities, tag_meanings
from applications.pos.language import warn_unless_english
from hmmcore import InputError
from hmmcore.support import counted

MOST_CHARACTERS = 20_000

_shipped = cache(TaggingModel.shipped)


def tag(form: Form) -> Answer:
    """Tag the text, and draw the trellis of its first sentence."""
    tagger = _shipped("penn" if form.text("tagset") == "penn" else "universal")
    sentences = tagger.tag_text(form.text("text", MOST_CHARACTERS))
    if not sentences:
        raise InputError("there are no words to tag")
    words = [[word for word, _ in sentence] for sentence in sentences]
    warn_unless_english(tagger, words)
    trellis = plot_tag_probabilities(tagger, words[0])
    drawn = {label.get_text() for label in trellis.axes[0].get_xticklabels()}
    meanings = tag_meanings(sorted(drawn | {tag for sentence in sentences for _, tag in sentence}))
    caption = "The trellis of the first sentence: how probable each tag is at each word."
    return Answer(
        f"{counted(sum(map(len, sentences)), 'token')} in {counted(len(sentences), 'sentence')}",
        sentences=[[(word, tag, meanings.get(tag, "")) for word, tag in s] for s in sentences],
        images=[Image.of(trellis, caption)],
        tables=[Table("Key", ["Tag", "Meaning"], list(meanings.items()))],
    )
