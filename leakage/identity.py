"""Which files show the same picture."""

from collections.abc import Sequence

from xmc.leakage.fingerprints import Fingerprint


def identify_pictures(prints: Sequence[Fingerprint]) -> list[str]:
    """A name for each fingerprint, equal for copies of one picture."""
    names: dict[bytes, str] = {}
    for one in sorted(prints):
        names.setdefault(one.thumbnail, one.digest)
    return [names[one.thumbnail] for one in prints]
