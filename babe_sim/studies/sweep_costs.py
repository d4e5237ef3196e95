"""What a sweep's combinations say about money: the saving against the rule of thumb, and who costs least."""

from collections.abc import Sequence
from dataclasses import replace

from babe_sim.studies.grid import Combination, described
from babe_sim.studies.ranking import Ranking
from babe_sim.studies.replays import Paired
from babe_sim.studies.savings import Saving, understated
from babe_sim.studies.sweep_verdict import Cell, verdict


def cost_cell(at: Combination, evidence: Paired) -> Cell:
    """The models and the rule of thumb, ranked by cost."""
    return Cell(at, replace(Ranking.of(evidence.losses, evidence.unit), measure="cost"), evidence)


def cost_verdict(cells: Sequence[Cell]) -> list[str]:
    """From cells whose evidence is costs. It opens with what the leading model would have saved."""
    lead, censored = str(cells[0].evidence.losses.columns[0]), any(cell.evidence.censored for cell in cells)
    found = {
        described(at): Saving.against_rule(evidence.losses, lead, evidence.unit, censored)
        for at, _, evidence in cells
    }
    order = sorted(found, key=lambda at: found[at].amount)
    worst, best = found[order[0]], found[order[-1]]
    opening = f"Ordering by {lead} would have {best.outcome}"
    if len(cells) == 1:
        ranking = cells[0].ranking
        over = f", on average over {ranking.pairs} markets" * (ranking.unit == "seed")
        sentences = [f"{opening}{over}.", best.certainty(cells[0].evidence.period)]
    else:
        least = worst.outcome.removesuffix(" against the rule of thumb")
        span = f"at best, with {order[-1]}, and {least} at worst, with {order[0]}"
        clear = [each.amount > 0 for each in found.values() if each.is_clear]
        sentences = [
            f"{opening} {'throughout' if worst.outcome == best.outcome else span}.",
            f"It is clearly cheaper than the rule in {sum(clear) or 'none'} of the {len(cells)} "
            f"combinations, and clearly dearer in {clear.count(False) or 'none'}.",
        ]
    if censored:
        return [sentences[0], understated(cells[0].evidence.period)]
    # With one model and the rule, a ranking would only say the same again.
    return sentences + (verdict(cells) if len(cells[0].ranking.table) > 2 else [])
