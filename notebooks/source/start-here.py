# %% [markdown]
r"""
# Start here

These ten labs teach hidden Markov models, in about an hour each. You need NumPy and a little
probability. Do labs 1 to 3 in order, and then follow your interest.

| The ideas | At work |
|---|---|
| [1. Markov chains to HMMs](01-markov-chains-to-hmms.ipynb) | [5. Tagging](05-tagging.ipynb) |
| [2. Underflow](02-underflow.ipynb) | [6. Spoken words](06-spoken-words.ipynb), with your voice |
| [3. Baum-Welch](03-baum-welch.ipynb) | [7. Handwriting](07-handwriting.ipynb), after 6 |
| [4. Bayesian HMMs](04-bayesian-hmms.ipynb) | [8. CpG islands](08-cpg-islands.ipynb) |
| | [9. Market regimes](09-market-regimes.ipynb) |
| | [10. Your own table](10-your-own-domain.ipynb) |

Click the next cell and press Shift+Enter, to see that everything is installed. A model guesses the
weather from what a friend did each day. The first run takes up to a minute, while the library
compiles.
"""

# %%
from hmmcore import HMM
from labkit import set_up

set_up()
weather = HMM(
    start=[0.6, 0.4],
    transition=[[0.7, 0.3], [0.4, 0.6]],
    emission=[[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
    states=["rainy", "sunny"],
    symbols=["walk", "shop", "clean"],
)
print(*weather.viterbi(["walk", "shop", "clean"]).labels)

# %% [markdown]
r"""
In an exercise, replace the `...` with your code and run the cell. `check` then says "correct" or
what is wrong. Nothing else depends on your answer, so you can skip one and come back. To hand a lab
in, save it and send its `.ipynb` file.

## On Google Colab

Colab gives each notebook a new machine, so do steps 2 to 4 for each lab.

1. Zip the project's folder as `hmm-suite.zip`, without its `.venv`. In a clone:
   `git archive --prefix=hmm-suite/ -o hmm-suite.zip HEAD`.
2. In Colab, choose *File > Upload notebook*, and pick the lab.
3. Drag the zip into the *Files* pane on the left, and wait until it has uploaded.
4. Run this in a new cell at the top of the lab:

```text
!unzip -qo hmm-suite.zip -d project
!cp -r project/*/notebooks/labkit .
%pip install -q ./project/*/ anywidget
```

That keeps Colab's own numba and yfinance. Download any file that you want to keep before you leave.
These steps have not been tried on Colab itself.
"""
