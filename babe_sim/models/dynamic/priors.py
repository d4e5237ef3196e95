"""What the network believes before it has seen a day: how large each effect may be, and how fast it moves.

Variances are in units of the noise variance, so they suit any series. They were tuned together on public
data. A larger prior learns an effect from fewer days, and mistakes more noise for one. A larger drift
follows a change sooner, and is less steady.
"""

from typing import Literal, NamedTuple

Family = Literal["level", "disturbance", "week", "season", "event", "number"]


class Prior(NamedTuple):
    family: Family
    variance: float
    drift: float = 0
    """The variance added each day."""
    decay: float = 1
    """The share that is left a day later."""
    detail: int = 0
    """When drivers are too many, the components of the highest detail are the first to go."""


LEVEL = Prior("level", 1000, drift=1)
DISTURBANCE = Prior("disturbance", 0.1, drift=1, decay=0.6)
SPELL = Prior("level", 0.1, drift=1.5, decay=0.93)
"""A rise or dip that lasts some weeks."""

WEEKDAY = Prior("week", 16, drift=1e-4)
WEEKEND_SWING = Prior("week", 0.1, drift=3e-3, decay=0.987)

YEARLY_WAVE = Prior("season", 0.055, drift=1e-5)
YEARLY_WAVE_AT_WEEKENDS = Prior("season", 0.05)
MONTHLY_WAVE = Prior("season", 0.0055)
TURN_OF_MONTH = Prior("season", 0.3)

FIXED_DATE = Prior("event", 45)
FESTIVE_DAYS = Prior("event", 2)

RARE_EVENT = Prior("event", 7, drift=2e-4)
RARE_EVENT_AT_WEEKENDS = Prior("event", 0.2, detail=2)
RARE_EVENT_BY_NAME = Prior("event", 0.5, detail=1)
EVE_BY_NAME = Prior("event", 0.5, detail=2)
LONG_WEEKEND = Prior("event", 0.5, detail=2)
AROUND_EVENT = {
    -1: Prior("event", 1.5, detail=2),
    -2: Prior("event", 0.2, detail=2),
    1: Prior("event", 0.08, detail=2),
}
"""By days after the event."""

FLAG = Prior("event", 3, drift=3e-5)
FLAG_BY_WEEKDAY = Prior("event", 0.028, detail=2)
FLAG_BY_NAME = Prior("event", 10, detail=1)
FIRST_DAY_OF_FLAG = Prior("event", 0.05, detail=2)

SLOPE = Prior("number", 0.03, drift=3e-6)
NEW_SLOPE = Prior("number", 3)
BUMP = Prior("number", 1, detail=1)
INTERACTION = Prior("number", 0.013, detail=2)


class FilterConfig(NamedTuple):
    """One Kalman filter's hypothesis about a series. Those that lately forecast best are trusted most."""

    level: float
    """The level's drift."""
    disturbance: float
    """The disturbance's drift."""
    drift: float
    """Multiplies every other drift."""
    season: float
    """This and the next two multiply a family's prior variances."""
    event: float
    number: float

    def variance_of(self, prior: Prior) -> float:
        factors = {"season": self.season, "event": self.event, "number": self.number}
        return prior.variance * factors.get(prior.family, 1)

    def drift_of(self, prior: Prior) -> float:
        return prior.drift * {"level": self.level, "disturbance": self.disturbance}.get(
            prior.family, self.drift
        )


FILTERS = (
    # Mostly noise; ordinary; strong effects; a restless level; restless effects.
    FilterConfig(level=0.001, disturbance=0.01, drift=0.02, season=0.05, event=0.017, number=0.0055),
    FilterConfig(level=0.0008, disturbance=0.1, drift=1, season=0.7, event=1, number=0.037),
    FilterConfig(level=0.004, disturbance=0.05, drift=0.67, season=2.7, event=20, number=8),
    FilterConfig(level=0.07, disturbance=0.5, drift=1.7, season=0.15, event=0.44, number=10),
    FilterConfig(level=0.0055, disturbance=0.14, drift=12, season=6.7, event=20, number=6.7),
)
