"""The verdict, from text and pixels together.

The same image is a leak, whatever the question. The same question, options and answer is a leak, unless
both images are at hand and plainly differ: that is a shared template, which is reported and kept.
"""

from collections.abc import Iterator, Sequence

from xmc.item import Item
from xmc.leakage.entries import Entry, Reference, item_entry
from xmc.leakage.images.fingerprints import Fingerprint
from xmc.leakage.images.search import ImageIndex
from xmc.leakage.images.trials import Match
from xmc.leakage.report import Finding, LeakageReport
from xmc.leakage.text.evidence import MAX_ROWS, TextMatches
from xmc.parallel import Executor


def check_items(
    items: Sequence[Item],
    fingerprints: Sequence[Fingerprint | None],
    references: Sequence[Reference],
    executor: Executor | None = None,
) -> LeakageReport:
    entries = [item_entry(item, [one]) for item, one in zip(items, fingerprints, strict=True)]
    return check_entries(entries, references, executor)


def check_entries(
    entries: Sequence[Entry], references: Sequence[Reference], executor: Executor | None = None
) -> LeakageReport:
    findings = [finding for reference in references for finding in _findings(entries, reference, executor)]
    findings.sort(key=lambda finding: (finding.position, finding.same is None))
    leaks = [finding for finding in findings if not finding.is_template]
    leaking = {finding.position for finding in leaks}
    templates = {
        finding.position: finding for finding in reversed(findings) if finding.position not in leaking
    }
    return LeakageReport(entries, references, leaks, list(reversed(templates.values())))


def _findings(ours: Sequence[Entry], reference: Reference, executor: Executor | None) -> Iterator[Finding]:
    theirs = reference.entries
    shown_by = {
        one.digest: (row, one) for row in reversed(range(len(theirs))) for one in theirs[row].images if one
    }
    index = ImageIndex((one for _, one in shown_by.values()), executor)
    matches = index.find_matches(one for entry in ours for one in entry.images if one)
    texts = TextMatches(ours, theirs)
    for position, entry in enumerate(ours):
        asked = texts.shared_with(entry)
        same: dict[int, tuple[Fingerprint, Fingerprint]] = {}
        for image in filter(None, entry.images):
            match = matches.get(image.digest, Match(None))
            if image is entry.own_image and not match.source and 0 < len(asked) < MAX_ROWS:
                # The hashes may miss a heavily altered copy, and "the images differ" must rest on pixels.
                shown = {one.digest for row in asked for one in theirs[row].images if one and one.frames}
                closer = index.match_among(image, sorted(shown)) if shown else match
                match = Match(closer.source, closer.nearly + match.nearly)
            for digest in [match.source] if match.source else match.nearly:
                first, source = shown_by[digest]
                showing = texts.shared_with(entry, digest)
                asked |= showing
                # A nearly identical image counts only together with the row's question and answer.
                for row in showing or ([first] if match.source else []):
                    same.setdefault(row, (image, source))
        for row in sorted({*same, *asked}):
            yield Finding(position, entry, reference.name, theirs[row], asked.get(row), same.get(row))
