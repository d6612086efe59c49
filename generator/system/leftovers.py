"""The files that systems, editors and sync tools leave in a folder, which never go online."""

import fnmatch
import re

# Shell patterns for the name of a file or a folder, in any letter case. deploy/s3.sh has the same.
LEFTOVERS = (
    # macOS and Windows
    *(".DS_Store", "._*", "Icon\r", "__MACOSX", "Thumbs.db", "ehthumbs.db", "desktop.ini"),
    # Word, LibreOffice, Emacs, Vim and merge tools
    *("~$*", ".~lock.*", "*~", "#*#", ".#*", "*.swp", "*.swo", "*.bak", "*.tmp", "*.orig", "*.rej"),
    # Dropbox, Nextcloud and Syncthing
    *("*conflicted copy*", "*case conflict*", ".dropbox*", "*.sync-conflict-*", ".stversions"),
)
_LEFTOVER = re.compile("|".join(map(fnmatch.translate, LEFTOVERS)), re.IGNORECASE)


def is_leftover(path: str) -> bool:
    """Say whether a relative path is that of a leftover, or lies in one."""
    return any(map(_LEFTOVER.match, path.split("/")))
