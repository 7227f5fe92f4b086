"""Covers the claims that can be covered, on all workers, and keeps their images for the shards."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from xmc.builders.captions.claims import Claim
from xmc.builders.covering.covers import Cover, Request, cover
from xmc.builders.covering.targets import Target, characters, hidings, parse_target, target_of
from xmc.builders.covering.year_axis import AT_ANOTHER_YEAR
from xmc.builders.ingest.image_packs import PackedImage
from xmc.display.progress import track
from xmc.io.files import file_digest, written_whole
from xmc.item import Drop, Item
from xmc.parallel import Executor

_READ_IN_A_BATCH = 8  # images; reading one takes about as long as patching fifty
_DRAWN_IN_A_BATCH = 100

_Task = tuple[PackedImage, list[Request]]


class Covered(NamedTuple):
    cover: Cover
    image: PackedImage  # with its decoys
    foil: PackedImage


class Coverer:
    """Remembers its verdicts, since `--per-type` asks about the same claims again."""

    def __init__(self, folder: Path, executor: Executor) -> None:
        self._work = partial(executor.map, partial(_cover_batch, folder))
        self.verdicts: dict[Claim, Covered | str | None] = {}  # None where no image was read

    def __call__(self, claims: Sequence[Claim], items: Sequence[Item]) -> dict[Claim, Covered]:
        """`items` are the claims' own, with their scanned images."""
        asked: dict[PackedImage, dict[Claim, Request]] = defaultdict(dict)
        for claim, item in zip(claims, items, strict=True):
            if claim not in self.verdicts:
                self.verdicts[claim] = None
                if target := _target(claim):
                    asked[item.image.packed][claim] = _request(target, item)
        tasks = [(image, list(requests.values())) for image, requests in asked.items()]
        size = _DRAWN_IN_A_BATCH if all(one[0].printed_lines for _, one in tasks) else _READ_IN_A_BATCH
        if batches := list(batched(tasks, size, strict=False)):
            done = track(self._work(batches), len(batches), f"Covering answers in {items[0].split}")
            in_order = [claim for requests in asked.values() for claim in requests]
            self.verdicts.update(zip(in_order, [verdict for batch in done for verdict in batch], strict=True))
        return {claim: found for claim in claims if isinstance(found := self.verdicts[claim], Covered)}

    def contradicted(self, claims: Sequence[Claim]) -> dict[Claim, Drop]:
        """Those whose image, once read, shows that the answer is not the question's."""
        wrong = (claim for claim in claims if self.verdicts[claim] == AT_ANOTHER_YEAR)
        return {claim: Drop(claim.item, "answer_not_in_image", AT_ANOTHER_YEAR) for claim in wrong}

    def refusals(self) -> dict[str, int]:
        """Why answers that were looked for were not covered."""
        return dict(sorted(Counter(one for one in self.verdicts.values() if isinstance(one, str)).items()))


def _target(claim: Claim) -> Target | None:
    if not (target := target_of(claim)):
        return None
    if claim.wrong_value:  # no image need be read if any patch would leave what fits the user's wrong value
        wrong = parse_target(claim.kind.name, claim.wrong_value)
        ways = hidings(target, measured=False)
        if not wrong or all(way.left(wrong.core) == way.left(target.core) for way in ways):
            return None
    # A question that no rule can read may ask for the highest value, or for whatever something says.
    return target if claim.in_english else target._replace(ranked=True, any_text=target.form == "code")


def _request(target: Target, item: Item) -> Request:
    seen = sum(characters(token) == characters(target.core) for token in item.ocr_tokens)
    return Request(target, f"{item.question} {item.context}", seen, item.printed_lines)


def _cover_batch(folder: Path, tasks: Sequence[_Task]) -> list[Covered | str]:
    names = [(image.digest, [request[:2] for request in requests]) for image, requests in tasks]
    pack = folder / f"{file_digest(repr(names).encode())}.covered"
    verdicts: list[Covered | str] = []
    with written_whole(pack) as unfinished, unfinished.open("wb") as file:

        def packed(data: bytes) -> PackedImage:
            return PackedImage(str(pack), file.tell(), file.write(data), file_digest(data))

        for image, requests in tasks:
            for found in cover(bytes(image), requests):
                verdicts.append(
                    found
                    if isinstance(found, str)
                    else Covered(found.cover, packed(found.image), packed(found.foil))
                )
    return verdicts
