"""How much history is enough, from the learning curve.

That a length is not clearly worse than all the history does not show that it is as good. So a length is
called enough only if its interval rules out a loss of more than `MARGIN`.
"""

from itertools import takewhile

import pandas as pd

from babe_sim.studies.effect import Effect, corrected

MARGIN = 3
"""In percent of the error. A narrower margin promises more, but needs more test days to be shown."""


def enough_history(errors: dict[str, pd.DataFrame]) -> list[str]:
    """A few sentences for each model, from its daily errors in a column for each length of training."""
    effects = {
        (model, days): Effect.of(table[days].to_numpy(), table[max(table.columns)].to_numpy())
        for model, table in errors.items()
        for days in sorted(table.columns)[:-1]
    }
    effects = dict(zip(effects, corrected(list(effects.values())), strict=True))
    return [
        _words(model, {days: each for (name, days), each in effects.items() if name == model}, max(table))
        for model, table in errors.items()
    ]


def _words(model: str, shorter: dict[int, Effect], whole: int) -> str:
    rival = f"all {whole:,} days"
    # From the longest down, stopping at the first failure: tests in a fixed order need no correction.
    enough = list(takewhile(lambda days: shorter[days].high < MARGIN, sorted(shorter, reverse=True)))
    in_doubt = [days for days in shorter if days not in enough]
    worse = [days for days in in_doubt if shorter[days].is_clear and shorter[days].change > 0]
    better = [days for days in shorter if shorter[days].is_clear and shorter[days].change < 0]
    if enough:
        shown = min(enough)
        opening = f"For {model}, {shown:,} days are enough: more history cuts the error by under {MARGIN}%."
    else:
        shown = max(shorter)
        opening = f"For {model}, the data cannot tell where more history stops helping."
        if shown in worse:
            opening = f"For {model}, more history still helps at {whole:,} days."
    sentences = [opening, f"{shown:,} days give {shorter[shown].against(rival)}."]
    if worse and max(worse) != shown:
        sentences.append(f"{max(worse):,} days are too few, with {shorter[max(worse)].against(rival)}.")
    if enough and (unsettled := [days for days in in_doubt if days > max(worse, default=0)]):
        sentences.append(f"The data cannot tell whether {max(unsettled):,} days would do.")
    if better:
        sentences.append(f"Older days do harm: {max(better):,} days are clearly better than all.")
    return " ".join(sentences)
