"""The verdict, from text and pixels together.

The same picture is a leak, whatever the question. The same question, options and answer is a leak, unless
both pictures are at hand and differ: that is a shared template, which is reported and kept.
"""

from collections.abc import Iterator, Sequence

from xmc.item import Item
from xmc.leakage.entries import Entry, Reference, item_entry
from xmc.leakage.fingerprints import Fingerprint
from xmc.leakage.picture_search import PictureIndex
from xmc.leakage.report import Finding, Report
from xmc.leakage.text_evidence import SharedText, shared_texts


def check_items(
    items: Sequence[Item], prints: Sequence[Fingerprint | None], references: Sequence[Reference]
) -> Report:
    return check_entries(
        [item_entry(item, [one]) for item, one in zip(items, prints, strict=True)], references
    )


def check_entries(entries: Sequence[Entry], references: Sequence[Reference]) -> Report:
    findings = [finding for reference in references for finding in _findings(entries, reference)]
    findings.sort(key=lambda finding: (finding.position, finding.same is None))
    leaks = [finding for finding in findings if not finding.is_template]
    leaking = {finding.position for finding in leaks}
    templates = {
        finding.position: finding for finding in reversed(findings) if finding.position not in leaking
    }
    return Report(entries, references, leaks, list(reversed(templates.values())))


def _findings(ours: Sequence[Entry], reference: Reference) -> Iterator[Finding]:
    theirs = reference.entries
    shown_by = {
        one.digest: (other, one)
        for other in reversed(range(len(theirs)))
        for one in theirs[other].pictures
        if one
    }
    index = PictureIndex(one for _, one in shown_by.values())
    sources = index.find_sources(one for entry in ours for one in entry.pictures if one)
    texts: dict[int, dict[int, SharedText]] = {}
    for (position, other), text in sorted(shared_texts(ours, theirs).items()):
        texts.setdefault(position, {})[other] = text
    for position, entry in enumerate(ours):
        matched = texts.get(position, {})
        # The hash may miss a heavily altered copy, and "the pictures differ" must rest on their pixels.
        rivals = {one.digest for other in matched for one in theirs[other].pictures if one and one.frames}
        if rivals and entry.picture and entry.picture.digest not in sources:  # noqa: SIM102
            if source := index.source_among(entry.picture, sorted(rivals)):
                sources[entry.picture.digest] = source
        same: dict[int, tuple[Fingerprint, Fingerprint]] = {}
        for one in entry.pictures:
            if one and one.digest in sources:
                first, source_print = shown_by[sources[one.digest]]
                showing = [other for other in matched if source_print in theirs[other].pictures]
                for other in showing or [first]:
                    same.setdefault(other, (one, source_print))
        for other in sorted({*same, *matched}):
            yield Finding(position, entry, reference.name, theirs[other], matched.get(other), same.get(other))
