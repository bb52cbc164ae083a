"""A clip's headline figures, as people read them."""

from typing import NamedTuple


class Figure(NamedTuple):
    """`factor` converts from metres to `unit`."""

    name: str
    unit: str
    factor: float
    meaning: str = ""

    @property
    def label(self) -> str:
        return f"{self.name}{f', {self.meaning}' if self.meaning else ''} ({self.unit})"


FIGURES = {
    "floor_gap": Figure("Floor gap", "cm", 100),
    "foot_slide": Figure("Foot slide", "cm/s", 100),
    "hand_gap": Figure("Hand gap", "cm", 100),
    "penetration": Figure("Penetration", "mm", 1000),
    "e_h": Figure("E_h", "cm", 100, "body from capture"),
    "e_o": Figure("E_o", "cm", 100, "object from capture"),
}
