"""Draw the README's pictures from the shipped models: `python docs/make_pictures.py`."""

from io import BytesIO
from pathlib import Path

from PIL import Image

from applications import dna, handwriting, market, pos, speech
from hmm_datasets import embedded
from hmmcore import HMM, plots

FOLDER = Path(__file__).parent
DPI = 100
WIDTH = 11  # Inches, of each row of the montage.
HEIGHT = 4.0
GUTTER = 0.3


def casino():
    """The README's model, on 300 rolls."""
    emission = [[1 / 6] * 6, [0.1] * 5 + [0.5]]
    transition = [[0.95, 0.05], [0.10, 0.90]]
    model = HMM([0.5, 0.5], transition, emission, states=["fair", "loaded"], symbols="123456")
    game = model.sample(300)
    picture = plots.plot_posterior(model, game.symbols, truth=game.labels)
    picture.set_size_inches(8, 2.4)
    return picture


def applications():
    """Return rows of pictures, each with its width in inches."""
    sentence = ["She", "plans", "to", "back", "the", "plans"]
    tags = pos.plot_tag_probabilities(pos.TaggingModel.shipped("universal"), sentence)
    digits = embedded("spoken-extras") / "1-2-3-4.wav"
    words = speech.plot_alignment(speech.WordRecognizer.shipped(), digits, split=True)
    eight = handwriting.read_drawings(embedded("pendigits-8-points"))[0]
    strokes = handwriting.plot_states(handwriting.CharacterRecognizer.shipped(), eight)
    region = "hg38_chr16:36001-56000"
    islands = dna.plot_region(dna.IslandModel.shipped(), embedded("hg38-excerpt"), region)
    oil = market.find_regimes(market.read_prices(embedded("wti"))["2005":], smooth=True)
    regimes = market.plot_regimes(oil, "Oil")
    return [[(tags, 4), (words, 4.5), (strokes, 2.5)], [(islands, 5.5), (regimes, 5.5)]]


def montage(rows):
    page = Image.new("RGB", (WIDTH * DPI, round(len(rows) * HEIGHT * DPI)), "white")
    for number, row in enumerate(rows):
        left = 0
        for picture, width in row:
            picture.set_size_inches(width - GUTTER, HEIGHT - GUTTER)
            page.paste(Image.open(BytesIO(picture.png(DPI))), (left, round(number * HEIGHT * DPI)))
            left += round(width * DPI)
    return page


if __name__ == "__main__":
    casino().save(FOLDER / "casino.png")
    montage(applications()).save(FOLDER / "applications.png", optimize=True)
