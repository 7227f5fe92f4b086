"""Foil images: another bundle's picture, which cannot answer the question rightly or wrongly."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from xmc.builders.claims import Claim
from xmc.builders.foils.exchange import Costs, Mask, equal, flags, overlap
from xmc.builders.subjects import Scene
from xmc.matching import normalize

# Printed text that could be taken for an answer of this kind, whatever it is printed on.
_LOOKS_LIKE = {
    "time": re.compile(r"\d:\d\d|\d ?[ap]m\b", re.IGNORECASE),
    "year": re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)"),
    "date": re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)|\d[./-]\d+[./-]\d"),
    "price": re.compile(r"[$€£¥¢]|\d[.,]\d\d\b"),
    "percent": re.compile("%"),
    "website": re.compile(r"www|\.(?:com|org|net)\b", re.IGNORECASE),
    "digit": re.compile(r"\d"),
}


def shows_subject(claims: Sequence[Claim], scenes: Mapping[str, Scene]) -> Mask:
    """Whether each column's picture may show what each row's question is about."""
    shown = []
    for claim in claims:
        scene = scenes[claim.item.picture]
        likely = {*scene.likely_domains(), *claim.needs}
        shown.append({*scene.nouns, *claim.subject.nouns, *(f"@{domain}" for domain in likely)})
    asked = [
        {*claim.subject.nouns, *(f"@{domain}" for domain in _domains_at_stake(claim))} for claim in claims
    ]
    return overlap(asked, shown) | equal([claim.item.picture for claim in claims])


def _domains_at_stake(claim: Claim) -> frozenset[str]:
    # Every chart has bars or segments, but only the right one has "the bar for Norway".
    return claim.needs - {"chart"} if claim.subject.names_a_topic else claim.needs


def foil_costs(claims: Sequence[Claim], scenes: Mapping[str, Scene], shows: Mask) -> Costs:
    """Zero where the column's picture is a foil for the row's question, else inf."""
    pictured = [scenes[claim.item.picture] for claim in claims]
    printed = [
        {normalize(text) for text in scene.texts} if not claim.item.choices else {normalize(claim.value)}
        for claim, scene in zip(claims, pictured, strict=True)
    ]
    forbidden = shows | overlap(
        [[normalize(value) for value in (claim.value, *claim.aliases)] for claim in claims], printed
    )
    # With no subject to rule out, a foil needs OCR that shows no figure at all.
    unnamed = flags([not (claim.subject.nouns or claim.needs) for claim in claims])
    texts = ["\n".join(scene.texts) for scene in pictured]
    for kind, pattern in _LOOKS_LIKE.items():
        if kind == "digit":
            asking = unnamed & flags([claim.kind.name not in _LOOKS_LIKE for claim in claims])
        else:
            asking = flags([claim.kind.name == kind and not claim.subject.names_a_topic for claim in claims])
        if asking.any():
            forbidden |= np.outer(asking, flags([pattern.search(text) for text in texts]))
    forbidden |= np.outer(unnamed, flags([not scene.has_ocr for scene in pictured]))
    return np.where(forbidden, np.inf, 0.0)
