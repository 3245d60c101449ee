"""Adding a dataset to a repository as a new version, in one commit."""

import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from v2tatc_data.dataset.folder import earlier_card
from v2tatc_data.dataset.hub.local import LocalRepository
from v2tatc_data.dataset.hub.proposal import Request, Summary, propose, summary_of
from v2tatc_data.dataset.hub.repository import Head, PublishError, Repository
from v2tatc_data.dataset.hub.versions import parse_version, require_highest, require_unused, used_versions
from v2tatc_data.dataset.schema import Withheld
from v2tatc_data.dataset.scrub import HUB_ID
from v2tatc_data.dataset.sources import require_right_to_publish
from v2tatc_data.dataset.staging import Staged
from v2tatc_data.errors import UsageError
from v2tatc_data.quality.audit.heard import clip_checksums

COMMIT_ATTEMPTS = 10
"""Each failed attempt means that another publisher landed, so this many can publish at once."""

_WITHHOLDABLE: tuple[Withheld, ...] = ("audio", "tracks")


class InvalidDataset(PublishError):
    """The dataset failed validation."""


@dataclass(frozen=True)
class Publication:
    """`outcome` is "published", "proposed" (a pull request), "tagged" (it was committed earlier) or "dry run".

    `public` is None for a folder.
    """

    outcome: str
    repository: str
    version: str
    public: bool | None
    summary: Summary | None = None
    commit: str | None = None
    url: str | None = None
    notes: tuple[str, ...] = ()


def publish(
    dataset: Path | str | None,
    repository: Path | str,
    version: str,
    *,
    public: bool = False,
    dry_run: bool = False,
    pr: bool = False,
    withhold: Collection[str] = (),
    replace: bool = False,
    reassign: bool = False,
    withdraw: Collection[str] = (),
    message: str = "",
    endpoint: str | None = None,
) -> Publication:
    """Validate `dataset`, add it to `repository` (`owner/name` on the Hub, or a folder), and tag the version.

    `dataset` may be None where airspaces are only withdrawn. `endpoint` names a Hub other than HF_ENDPOINT's.
    """
    parse_version(version)
    staged = Staged.at(dataset) if dataset is not None else None
    withheld = _withheld(withhold, staged)
    if not staged and not withdraw:
        raise UsageError("Name a dataset to publish, or an airspace to withdraw.")
    if public and staged:
        require_right_to_publish(staged.manifest, withheld)
    request = Request(
        dataset=staged,
        folder=Path(dataset) if dataset is not None else None,
        card=earlier_card(dataset) if dataset is not None else None,
        version=version,
        withheld=withheld,
        replace=replace,
        reassign=reassign,
        withdraw=tuple(sorted(set(_listed(withdraw)))),
        message=message,
        checksums=clip_checksums,
    )
    with tempfile.TemporaryDirectory(prefix="v2tatc-") as scratch:
        place = _open(repository, Path(scratch, "downloads"), endpoint)
        if pr and not place.hub_id:
            raise UsageError("A folder takes no pull requests. Leave out --pr.")
        return _Publisher(place, str(repository), request, Path(scratch), public, dry_run, pr).run()


def _listed(names: Collection[str]) -> list[str]:
    return [name.strip() for some in ([names] if isinstance(names, str) else names) for name in some.split(",")]


def _withheld(withhold: Collection[str], dataset: Staged | None) -> tuple[Withheld, ...]:
    asked = {*_listed(withhold), *(dataset.manifest.withheld if dataset else ())}
    if unknown := sorted(asked - {*_WITHHOLDABLE, "both"}):
        raise UsageError(f"Cannot withhold {unknown[0]!r}. Choose audio, tracks or both.")
    return tuple(kind for kind in _WITHHOLDABLE if asked & {kind, "both"})


def _open(repository: Path | str, scratch: Path, endpoint: str | None) -> Repository:
    path = Path(repository).expanduser()
    if isinstance(repository, Path) or path.is_absolute() or repository.startswith(".") or path.is_dir():
        return LocalRepository(path)
    if not HUB_ID.fullmatch(repository):
        raise UsageError(f"{repository} is not owner/name on the Hub. For a new folder, write ./{path}")
    from v2tatc_data.dataset.hub.remote import HubRepository

    return HubRepository(repository, scratch, endpoint)


@dataclass
class _Publisher:
    place: Repository
    name: str
    request: Request
    scratch: Path
    public: bool
    dry_run: bool
    pull_request: bool

    def run(self) -> Publication:
        """Nothing is created or sent before every check has passed. If the head moves, they are all made again."""
        version, head = self.request.version, self.place.head()
        if self._awaits_tag(head):
            return self._tagged(head, "tagged")
        self._require_rights(head)
        require_highest(version, used_versions(head))
        self._validate()
        for _ in range(COMMIT_ATTEMPTS):
            change = propose(self.request, head, self.place.hub_id, partial(self.place.fetch, head), self.scratch)
            result = replace(self._result(head, "dry run"), summary=summary_of(change))
            if self.dry_run:
                return result
            if head.commit is None:
                head = self.place.create(self.public)
                self._require_rights(head)
                if head.manifest or head.card:
                    require_unused(version, used_versions(head))
                    continue
            if landed := self.place.commit(head, change, self.pull_request):
                result = replace(result, commit=landed.commit, url=landed.url)
                if not self.pull_request:
                    self.place.tag(version, landed.commit)
                return replace(result, outcome="proposed" if self.pull_request else "published")
            head = self.place.head()
            if self._awaits_tag(head):  # The commit landed, and its answer was lost.
                return replace(self._tagged(head, "published"), summary=result.summary)
            self._require_rights(head)
            require_unused(version, used_versions(head))
        raise PublishError(f"{self.name} keeps changing. Run the same command again: it sends only what is missing.")

    def _awaits_tag(self, head: Head) -> bool:
        """Whether this very request is committed without its tag: after a kill, or a merged pull request."""
        history = head.manifest.versions if head.manifest else ()
        ours = any((entry.version, entry.request) == (self.request.version, self.request.key) for entry in history)
        return ours and self.request.version not in head.tags

    def _tagged(self, head: Head, outcome: str) -> Publication:
        if self.dry_run:
            return replace(self._result(head, "dry run"), notes=("It is committed already, and would only be tagged.",))
        return replace(self._result(head, outcome), commit=self.place.tag(self.request.version, None))

    def _require_rights(self, head: Head) -> None:
        if head.public and self.request.dataset:
            require_right_to_publish(self.request.dataset.manifest, self.request.withheld)

    def _validate(self) -> None:
        from v2tatc_data.quality.validate import validate

        if self.request.folder and not (validation := validate(self.request.folder)).ok:
            failures = "".join(f"\n  - {failure}" for failure in validation.failures)
            raise InvalidDataset(f"Not published: {self.request.folder} fails `v2tatc validate`:{failures}")

    def _result(self, head: Head, outcome: str) -> Publication:
        version, notes = self.request.version, []
        if self.public and self.place.hub_id and head.commit and not head.public:
            notes.append("The repository stays private: making it public would also publish its earlier versions.")
        if later := [other for other in used_versions(head) if parse_version(other) > parse_version(version)]:
            notes.append(f"{later[-1]} landed first, so it lacks these rows; {version} and the main branch hold both.")
        public = head.public if head.commit else self.public
        return Publication(outcome, self.name, version, public if self.place.hub_id else None, notes=tuple(notes))
