"""What a Hub repository holds before a release: an earlier XMC build, nothing much, or other data."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from huggingface_hub import HfApi
from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError
from huggingface_hub.hf_api import RepoFile

from xmc.dataset import CARD, LEAKAGE_REPORT, MANIFEST, REJECTS, read_manifest
from xmc.errors import XmcError

_NOT_DATA = ("", ".md", ".cff", ".bib")


@dataclass(frozen=True)
class Repository:
    head: str | None = None
    private: bool = True
    files: dict[str, RepoFile] = field(default_factory=dict)

    def holds(self, path: str, content: bytes | Path, sha256: str | None) -> bool:
        """Whether the file is there already. A shard's `sha256` spares reading it."""
        held = self.files.get(path)
        if held is None:
            return False
        if held.lfs and sha256:
            return held.lfs.sha256 == sha256
        data = content.read_bytes() if isinstance(content, Path) else content
        if held.lfs:
            return held.lfs.sha256 == hashlib.sha256(data).hexdigest()
        return (
            held.blob_id == hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()
        )


def look_up(api: HfApi, repo_id: str) -> Repository | None:
    try:
        info = api.dataset_info(repo_id)
    except RepositoryNotFoundError:
        return None
    tree = api.list_repo_tree(repo_id, repo_type="dataset", revision=info.sha, recursive=True)
    return Repository(
        info.sha, bool(info.private), {one.path: one for one in tree if isinstance(one, RepoFile)}
    )


def tagged_commit(api: HfApi, repo_id: str, tag: str) -> str | None:
    try:
        return api.dataset_info(repo_id, revision=tag).sha
    except RevisionNotFoundError:
        return None


def earlier_build(api: HfApi, repo_id: str, repository: Repository) -> set[str]:
    """The files that an earlier release put there. Refuses a repository that is not XMC's to write."""

    def fetch(name: str) -> Path:
        return Path(api.hf_hub_download(repo_id, name, repo_type="dataset", revision=repository.head))

    if MANIFEST in repository.files:
        try:
            manifest = read_manifest(fetch(MANIFEST).parent)
        except XmcError as error:
            raise XmcError(
                f"{repo_id} holds a {MANIFEST} that is other data's or a newer XMC's, so it was left alone. "
                "Choose another name, or upgrade XMC."
            ) from error
        shards = {one["path"] for one in manifest["shards"] if re.fullmatch(r"data/.+\.parquet", one["path"])}
        reports = {one["path"] for one in manifest["files"]} & {REJECTS, LEAKAGE_REPORT}
        return (shards | reports) & repository.files.keys()
    other = [path for path in repository.files if PurePosixPath(path).suffix.lower() not in _NOT_DATA]
    if not other and CARD in repository.files and _says_something(fetch(CARD)):
        other = [CARD]
    if other:
        raise XmcError(
            f"{repo_id} holds other data ({', '.join(other[:3])}{', ...' * (len(other) > 3)}), "
            "so it was left alone. Choose another name, or empty that repository first."
        )
    return set()


def _says_something(card: Path) -> bool:
    """A repository made on the web starts with a card of metadata, or at most a title."""
    body = re.sub(r"\A---\n.*?^---$", "", card.read_text("utf-8", "replace"), flags=re.DOTALL | re.MULTILINE)
    return "\n" in body.strip()
