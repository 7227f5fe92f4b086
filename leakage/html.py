"""The report as one HTML file: each pair side by side, with the matching words marked."""

from collections import Counter
from typing import Any

from xmc.display.html import render_page
from xmc.io.images import thumbnail_uri
from xmc.leakage.entries import Entry
from xmc.leakage.images.fingerprints import Fingerprint
from xmc.leakage.report import Finding, LeakageReport
from xmc.leakage.summaries import missing_images
from xmc.leakage.text.verify import shared_runs, split_words, words_of

SHOWN_LEAKS = 1000
SHOWN_TEMPLATES = 200

Marked = list[tuple[str, bool]]


def render_report(report: LeakageReport) -> str:
    """Shows one pair for each item. The images are the fingerprints' own, so nothing is read again."""
    matches = Counter(leak.position for leak in report.leaks)
    leaks = list(report.first_leaks.values())
    return render_page(
        "xmc.leakage",
        "report.jinja",
        headline=report.headline(),
        summary=report.summary(),
        notes=[
            f"{reference.name}: {note}"
            for reference, about in zip(report.references, report.summary()["references"], strict=True)
            for note in (missing_images(about), *reference.notes)
            if note
        ],
        leaks=[_pair(leak, matches[leak.position] - 1) for leak in leaks[:SHOWN_LEAKS]],
        templates=[_pair(template, 0) for template in report.templates[:SHOWN_TEMPLATES]],
    )


def _pair(finding: Finding, more: int) -> dict[str, Any]:
    ours, theirs = finding.entry, finding.other
    our_image, their_image = finding.same or (ours.own_image, theirs.own_image)
    texts = (finding.text.text, finding.text.reference_text) if finding.text else ("", "")
    return {
        "shared": finding.shared,
        "description": finding.describe(),
        "images": finding.images,
        "more": more,
        "sides": [
            _side(f"{ours.id} ({ours.origin})", ours, our_image, *texts),
            _side(f"{theirs.id} ({finding.reference})", theirs, their_image, *reversed(texts)),
        ],
    }


def _side(name: str, entry: Entry, image: Fingerprint | None, matched: str, other: str) -> dict[str, Any]:
    in_question = matched == entry.question
    return {
        "name": name,
        "entry": entry,
        "image": thumbnail_uri(bytes(image.thumbnail)) if image else None,
        "question": mark(entry.question, other if in_question else ""),
        "passage": [] if in_question else mark(matched, other),
    }


def mark(text: str, other: str) -> Marked:
    """The text in consecutive parts, each with whether `other` has those words too."""
    (words, spans), others = split_words(text), words_of(other)
    if len(others) <= len(words):
        runs = [(start, size) for _, start, size in shared_runs(others, words)]
    else:
        runs = [(start, size) for start, _, size in shared_runs(words, others)]
    parts, done = [], 0
    for start, size in runs:
        first, last = spans[start][0], spans[start + size - 1][1]
        parts += [(text[done:first], False), (text[first:last], True)]
        done = last
    return [part for part in (*parts, (text[done:], False)) if part[0]]
