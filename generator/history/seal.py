"""Recording and signing what was changed by hand."""

from ..catalog.project import project_catalog
from ..config.project import Config
from ..errors import MirrorError
from ..system.progress import Progress
from .recording import Recorded, record_changes, require_recordable


def seal(config: Config, *, prune_limit: int, progress: Progress) -> Recorded:
    settings = config.settings.history
    if not settings.enabled:
        return Recorded([], ["Nothing was sealed, since history.enabled is false."])
    with project_catalog(config, progress, shared=False) as catalog:
        require_recordable(catalog, settings=settings, project=config.project, output=config.output)
        if rejected := catalog.rejected():
            raise MirrorError(
                "Nothing was sealed, since a rejected file would count as a removed record. "
                "Mend or remove these files, or trust the key that signed them:"
                + "".join(f"\n{notice.path}: {notice.reason}" for notice in rejected)
            )
        return record_changes(
            catalog,
            settings=settings,
            project=config.project,
            prune_limit=prune_limit,
            all_or_nothing=True,
        )
