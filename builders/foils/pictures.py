"""Foil images: another bundle's picture, which cannot answer the question rightly or wrongly."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from xmc.builders.claims import Claim
from xmc.builders.foils.exchange import Costs, Mask, equal, flags, overlap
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


def shows_subject(claims: Sequence[Claim]) -> Mask:
    """Whether each column's picture may show what each row's question is about."""
    shown = [
        {
            *claim.scene.nouns,
            *claim.subject.nouns,
            *(f"@{domain}" for domain in claim.scene.domains | claim.needs),
        }
        for claim in claims
    ]
    asked = [
        {*claim.subject.nouns, *(f"@{domain}" for domain in _domains_at_stake(claim))} for claim in claims
    ]
    return overlap(asked, shown) | equal([claim.item.picture for claim in claims])


def _domains_at_stake(claim: Claim) -> frozenset[str]:
    # Every chart has bars or segments, but only the right one has "the bar for Norway".
    return claim.needs - {"chart"} if claim.subject.names_a_topic else claim.needs


def foil_costs(claims: Sequence[Claim], shows: Mask) -> Costs:
    """Zero where the column's picture is a foil for the row's question, else inf."""
    scenes = [claim.scene for claim in claims]
    answers = [[normalize(value) for value in (claim.value, *claim.aliases)] for claim in claims]
    forbidden = shows | overlap(answers, [scene.texts for scene in scenes])
    # With no subject to rule out, a foil needs OCR that shows no such figure at all.
    unnamed = flags(
        [
            claim.kind.family == "figure" and not (claim.subject.nouns or claim.kind.name == "time")
            for claim in claims
        ]
    )
    forbidden |= np.outer(unnamed, flags([not scene.has_ocr for scene in scenes]))
    for kind, pattern in _LOOKS_LIKE.items():
        if kind == "digit":
            asking = unnamed & flags([claim.kind.name not in _LOOKS_LIKE for claim in claims])
        else:
            asking = flags([claim.kind.name == kind and not claim.subject.names_a_topic for claim in claims])
        if asking.any():
            forbidden |= np.outer(asking, flags([pattern.search(scene.figures) for scene in scenes]))
    forbidden |= np.outer(_ask_what_most_show(claims), flags([not scene.has_classes for scene in scenes]))
    return np.where(forbidden, np.inf, 0.0)


def _ask_what_most_show(claims: Sequence[Claim]) -> Mask:
    """Questions like "what is the tax?" among receipts: that a picture was not asked it proves nothing."""
    asked = Counter(
        noun for noun, _ in {(noun, claim.item.picture) for claim in claims for noun in claim.subject.nouns}
    )
    rare = max(2, len(claims) // 25)
    return flags(
        [not claim.needs and all(asked[noun] > rare for noun in claim.subject.nouns) for claim in claims]
    )
