"""`xmc build`, from top to bottom."""

import errno
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xmc import __version__
from xmc.audit import headline
from xmc.builders.covering.run import Coverer
from xmc.builders.evidence.blank_foils import blank_foils
from xmc.builders.evidence.distractors import check_distractors
from xmc.builders.exclusions import read_exclusions
from xmc.builders.ingest.filters import one_of_each, with_images
from xmc.builders.ingest.image_packs import scan_images
from xmc.builders.output.manifest import (
    count_bundles,
    count_drops,
    describe_sources,
    point_package_at,
    write_json,
    write_rejects,
)
from xmc.builders.output.shards import ShardRow, write_shards
from xmc.builders.output.workspace import Workspace, open_workspace
from xmc.builders.planning import Plan, check_recipe, plan
from xmc.builders.sources import Sources, open_sources
from xmc.builders.sources.reading import Source
from xmc.bundle import BLANK_FOIL, SPLITS
from xmc.card import render_card
from xmc.dataset import (
    CARD,
    FORMAT_VERSION,
    LEAKAGE_REPORT,
    MANIFEST,
    REJECTS,
    BuiltDataset,
    Manifest,
    data_folder,
    file_entry,
)
from xmc.display.progress import announce
from xmc.errors import XmcError
from xmc.io.files import file_digest
from xmc.item import Drop, Item
from xmc.leakage.images.store import save_dataset_fingerprints
from xmc.parallel import Executor, open_executor

if TYPE_CHECKING:
    from xmc.leakage.entries import Reference
    from xmc.leakage.report import LeakageReport


def build(
    sources: Sources = None,
    out: str | Path | None = None,
    *,
    recipe: str = "paired",
    per_type: int | None = None,
    limit: int | None = None,
    seed: int = 42,
    distractors: int = 0,
    against: str | Sequence[str] | None = None,
    leakage_check: bool = True,
    writer: str = "rules",
    endpoint: str | None = None,
    model: str | None = None,
    extra_body: str | Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    exclude: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> BuiltDataset:
    """Builds a data set of conflict bundles. The arguments are the options of `xmc build`.

    The output appears whole or not at all, and the same call after an interruption resumes its work.
    """
    against = [against] if isinstance(against, str) else list(against or ())
    _check_options(recipe, per_type, against, leakage_check)
    check_distractors(distractors)
    exclusions = frozenset() if exclude is None else read_exclusions(exclude)
    caption_writer = None
    if (writer, endpoint, model, extra_body) != ("rules", None, None, None):
        from xmc.builders.captions.llm import make_writer

        caption_writer = make_writer(writer, endpoint, model, extra_body)
    target = data_folder(out)
    try:
        with open_workspace(target) as work, open_executor(workers, scheduler) as executor:
            opened = open_sources(sources, limit=limit, columns=columns, run=executor.map)
            needs_check = against or any(source.name != "demo" for source in opened)
            references = (
                _load_references(against, columns, executor) if leakage_check and needs_check else None
            )
            items, drops, report = _admit(opened, references, work, executor)
            announce("Choosing captions and foils")
            coverer = Coverer(work.scans, executor) if recipe == "paired" else None
            planned = plan(
                items,
                recipe=recipe,
                seed=seed,
                per_type=per_type,
                distractors=distractors,
                writer=caption_writer,
                executor=executor,
                coverer=coverer,
                exclude=exclusions,
            )
            settings = {
                "recipe": recipe,
                "seed": seed,
                "per_type": per_type,
                "limit": limit,
                "distractors": distractors,
                "writer": writer,
                "model": model,
                "columns": dict(columns or {}),
                "leakage_check": leakage_check,
                "exclude": file_digest("\n".join(sorted(exclusions)).encode())[:16] if exclusions else None,
            }
            about = {
                "settings": settings,
                "exclusions": {"ids": sorted(exclusions), "unmatched": sorted(exclusions - planned.excluded)},
                "not_covered": coverer.refusals() if coverer else {},
            }
            manifest = _write(planned, drops + planned.drops, opened, report, about, work, executor)
            work.commit(manifest)
            if target.resolve() == data_folder(None).resolve() != Path("xmc").resolve():
                point_package_at(data_folder(None), Path("xmc"), manifest)
    except OSError as error:
        remedy = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Fix that"
        raise XmcError(
            f"Could not build {target}: {error}. {remedy}, then run the same command, which resumes its "
            "finished work. Any earlier build is intact."
        ) from error
    return BuiltDataset(target, manifest)


def _check_options(recipe: str, per_type: int | None, against: Sequence[str], leakage_check: bool) -> None:
    check_recipe(recipe)
    if per_type is not None and per_type < 1:
        raise XmcError(f"--per-type must be at least 1, not {per_type}.")
    if against and not leakage_check:
        raise XmcError("--against asks for a leakage check and --no-leakage-check for none. Give only one.")


def _load_references(
    against: Sequence[str], columns: Mapping[str, str] | None, executor: Executor
) -> list[Reference]:
    from xmc.leakage.references import load_references

    announce("Loading the benchmarks to check against")
    try:
        return load_references(against, executor, columns)
    except XmcError as error:
        raise XmcError(f"{error} To build without the check, pass --no-leakage-check.") from error


def _admit(
    sources: Sequence[Source], references: list[Reference] | None, work: Workspace, executor: Executor
) -> tuple[list[Item], list[Drop], LeakageReport | None]:
    """Leaks go before planning, so that none comes back as a foil or as N's caption."""
    announce("Reading questions")
    items = [item for source in sources for item in source.items]
    scans = scan_images((item.image for item in items if item.image is not None), work.scans, executor)
    drops: list[Drop] = []
    items, split_of_image = with_images(items, scans, drops, executor.map)
    report = None
    if references is not None:
        from xmc.leakage.check import check_items

        announce("Checking for leakage")
        report = check_items(items, [item.image.fingerprint for item in items], references, executor)
        drops += [Drop(items[position], "leak", report.why(position)) for position in sorted(report.leaking)]
        items = [item for position, item in enumerate(items) if position not in report.leaking]
    return one_of_each(items, split_of_image, drops), drops, report


def _write(
    planned: Plan,
    drops: list[Drop],
    sources: Sequence[Source],
    report: LeakageReport | None,
    about: Manifest,
    work: Workspace,
    executor: Executor,
) -> Manifest:
    if not planned.drafts:
        raise XmcError(_explain_no_bundles(drops))
    # Ids are hashes, so this shuffles: the first rows of a split are a fair sample of it.
    drafts = sorted(planned.drafts, key=lambda draft: draft.bundle["bundle_id"])
    rows: dict[str, list[ShardRow]] = {split: [] for split in SPLITS}
    unserved = [one.item.image.packed for one in drafts if one.bundle["foil_source_id"] == BLANK_FOIL]
    blanks = blank_foils(unserved, work.scans, executor)
    for draft in drafts:
        image, is_blank = draft.item.image.packed, draft.bundle["foil_source_id"] == BLANK_FOIL
        foil = blanks[image] if is_blank else draft.foil.image.packed
        images = draft.covered[1:] if draft.covered else (image, foil)
        rows[str(draft.item.split)].append(ShardRow(draft.bundle, *images))
    shards = write_shards(rows, work.shards, executor)

    bundles = {split: [row.bundle for row in members] for split, members in rows.items() if members}
    # Of the images before any patch, on which leakage is judged.
    fingerprints = {
        draft.bundle["bundle_id"]: (draft.item.image.fingerprint, draft.foil.image.fingerprint)
        for draft in drafts
    }
    save_dataset_fingerprints(
        work.staged, [work.shards / Path(one["path"]).name for one in shards], fingerprints
    )
    write_rejects(work.staged / REJECTS, drops)
    if report:
        write_json(work.staged / LEAKAGE_REPORT, report.to_json())
    manifest = {
        "format_version": FORMAT_VERSION,
        "xmc_version": __version__,
        **about,
        "sources": describe_sources(sources, drops, bundles),
        **count_bundles(bundles),
        "drops": count_drops(drops),
        "writer_counts": dict(planned.writer_counts),
        "blank_foils": len(unserved),
        "leakage": report.summary() if report else None,
        "audit": headline(bundles),
        "shards": shards,
        "files": [file_entry(path) for path in sorted(work.staged.iterdir()) if path.is_file()],
    }
    example = min(next(iter(bundles.values())), key=lambda bundle: (bundle["foil_kind"], bundle["v_kind"]))
    (work.staged / CARD).write_text(render_card(manifest, example), encoding="utf-8", newline="\n")
    write_json(work.staged / MANIFEST, manifest)
    return manifest


def _explain_no_bundles(drops: Sequence[Drop]) -> str:
    if not drops:
        return "The sources hold no questions, so nothing was built. Check their locations."
    details = {drop.reason: f" ({drop.detail[:200]})" for drop in reversed(drops) if drop.detail}
    reasons = [f"  {n} {reason}{details.get(reason, '')}" for reason, n in count_drops(drops).items()]
    return "\n".join(
        [
            "No item gave a bundle, so nothing was built. The drops were:",
            *reasons,
            "A bundle needs its answer printed in its image, or a few dozen items to borrow from.",
        ]
    )
