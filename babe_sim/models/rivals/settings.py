"""The rivals' tables in a scenario file."""

from pydantic import BaseModel, ConfigDict


class LightGBMSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ChronosSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
