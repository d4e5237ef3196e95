"""What a replay asks of its world, one period at a time."""

from typing import Protocol

from babe_sim.models.protocol import DriverWindow, PanelObservation


class Environment(Protocol):
    """Days are positions in the history. Whatever it returns is a copy, which holds nothing more."""

    def drivers(self, start: int, stop: int, weather: bool = True) -> DriverWindow:
        """These days as they are known on the morning of the first, with or without a weather forecast."""

    def realise(self, day: int) -> PanelObservation:
        """Let a day happen: its sales, and its drivers as they turn out."""
