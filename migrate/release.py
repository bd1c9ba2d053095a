"""The old PyTorch releases that code can be migrated from."""

from enum import Enum


class Release(Enum):
    V0_3_1 = "0.3.1"
    V0_4_0 = "0.4.0"
    V0_4_1 = "0.4.1"

    @property
    def era(self) -> str:
        """`"0.3"` or `"0.4"`."""
        return self.value[:3]


SPELLINGS = {"0.3": Release.V0_3_1, "0.4": Release.V0_4_1} | {release.value: release for release in Release}
