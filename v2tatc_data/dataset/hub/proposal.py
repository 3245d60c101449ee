"""From what a maintainer asks for and the repository's head to the commit that would do it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from v2tatc_data.cache import key_of
from v2tatc_data.dataset.card import combined_cards, render_card
from v2tatc_data.dataset.hub.merge import fitted, merged, without
from v2tatc_data.dataset.hub.privacy import require_nothing_private
from v2tatc_data.dataset.hub.repository import Change, Head, PublishError
from v2tatc_data.dataset.manifest import CARD, MANIFEST, Manifest, Version
from v2tatc_data.dataset.schema import Withheld
from v2tatc_data.dataset.staging import Staged
from v2tatc_data.dataset.withhold import Checksums, withhold


@dataclass(frozen=True)
class Request:
    """`folder` and `card` are the dataset's."""

    dataset: Staged | None
    folder: Path | None
    card: str | None
    version: str
    withheld: tuple[Withheld, ...]
    replace: bool
    reassign: bool
    withdraw: tuple[str, ...]
    message: str
    checksums: Checksums

    @property
    def key(self) -> str:
        files = [file.sha256 for file in self.dataset.manifest.files] if self.dataset else []
        return key_of(files, self.withheld, self.replace, self.withdraw)


@dataclass(frozen=True)
class Summary:
    """`rows` and `set_aside` are those of the whole repository afterwards."""

    change: str
    added: tuple[str, ...]
    added_bytes: int
    removed: tuple[str, ...]
    withheld: tuple[str, ...]
    rows: dict[str, dict[str, int]]
    set_aside: dict[str, int]


def propose(request: Request, head: Head, hub_id: str | None, fetch: Callable[[str], Path], folder: Path) -> Change:
    """Raises if the request must be refused. Shards that have to change are written into `folder`."""
    published = head.manifest or Manifest()
    if absent := [name for name in request.withdraw if name not in published.airspaces]:
        held = ", ".join(published.airspaces) or "nothing"
        raise PublishError(f"Cannot withdraw {absent[0]}: the repository holds {held}.")
    manifest, paths = without(published, request.withdraw), {}
    if dataset := request.dataset:
        base = without(manifest, dataset.manifest.airspaces) if request.replace else manifest
        dataset = fitted(dataset, base, fetch, request.withheld, request.reassign, folder)
        dataset = withhold(dataset, request.withheld, folder, request.checksums)
        manifest, paths = merged(base, dataset.manifest), dict(dataset.paths)
    if not manifest.configs:
        raise PublishError("That would leave the repository empty, and its tags would still load. Delete it instead.")
    entry = Version(
        version=request.version,
        change=_described(request, published),
        pairs=sum(manifest.rows("pairs").values()),
        request=request.key,
    )
    manifest = manifest.model_copy(update={"repository": hub_id, "versions": (*published.versions, entry)})
    card = _card(manifest, head, request)
    require_nothing_private({MANIFEST: manifest.to_bytes().decode(), CARD: card}, request.folder)
    before, after = ({file.path for file in one.files} for one in (published, manifest))
    add = {name: paths[name] for name in sorted(after - before)}
    return Change(manifest, card, add, tuple(sorted(before - after)), f"Version {entry.version}: {entry.change}")


def summary_of(change: Change) -> Summary:
    manifest = change.manifest
    return Summary(
        change=manifest.versions[-1].change,
        added=tuple(change.add),
        added_bytes=sum(path.stat().st_size for path in change.add.values()),
        removed=change.remove,
        withheld=manifest.withheld,
        rows={config: manifest.rows(config) for config in manifest.configs},
        set_aside=manifest.set_aside,
    )


def _described(request: Request, published: Manifest) -> str:
    known = "Replaced" if request.replace else "Extended"
    names = request.dataset.manifest.airspaces if request.dataset else ()
    sentences = [f"Withdrew {name}." for name in request.withdraw]
    sentences += [f"{known if name in published.airspaces else 'Added'} {name}." for name in names]
    return " ".join([*sentences, *request.message.split()])


def _card(manifest: Manifest, head: Head, request: Request) -> str:
    """The repository's card is the maintainer's. The first publication also brings what they wrote in the dataset's."""
    if head.manifest or not request.dataset:
        return render_card(manifest, head.card, head.manifest)
    return render_card(manifest, combined_cards(head.card or "", request.card or ""), request.dataset.manifest)
