"""What a scenario can say about the rivals."""

from pydantic import BaseModel, ConfigDict, Field

LONGEST_REFIT = 364
LONGEST_CONTEXT = 1820
"""Five years. Older days say little about today, and a bound keeps a fit's cost flat."""


class LightGBMSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    refit_days: int = Field(default=28, ge=1, le=LONGEST_REFIT)
    """The days between fits. A short history is fitted more often."""
    trees: int = Field(default=200, ge=1, le=10_000)


class ChronosSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    folder: str | None = None
    """Holds `config.json` and `model.safetensors`. Without it, amazon/chronos-2 is downloaded."""
    context_days: int = Field(default=1024, ge=1, le=LONGEST_CONTEXT)
    """The latest days that it reads. Its cost grows in step with them."""
