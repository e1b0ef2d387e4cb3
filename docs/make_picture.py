"""Draw the README's picture from the README's model: `python docs/make_picture.py`."""

from pathlib import Path

from hmmcore import HMM, plots

casino = HMM(
    start=[0.5, 0.5],
    transition=[[0.95, 0.05], [0.10, 0.90]],
    emission=[[1 / 6] * 6, [0.1] * 5 + [0.5]],
    states=["fair", "loaded"],
    symbols="123456",
)
game = casino.sample(300)
picture = plots.plot_posterior(casino, game.symbols, truth=game.labels)
picture.set_size_inches(8, 2.4)
picture.save(Path(__file__).with_name("casino.png"))
