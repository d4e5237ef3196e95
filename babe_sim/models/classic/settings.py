"""What a scenario can say about the classic forecaster."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from babe_sim.mining.discretise import MOST_BINS, Discretiser


class ClassicSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    discretiser: Discretiser = "pkid"
    bins: int = Field(default=10, ge=2, le=MOST_BINS)
    """For `equal-width` and `equal-frequency`. The other discretisers choose their own number."""
    structure: Literal["search", "naive"] = "search"
    edges: tuple[tuple[str, str], ...] | None = None
    """Pairs of parent and child. They replace `structure`."""
    forgetting: float = Field(default=0.95, gt=0, le=1)
    """What is left of a past error after each further day. Lower follows a shift sooner, but is noisier."""
