"""Warning before a site outgrows its host."""

from ..config.settings import Host

WARNING_SHARE = 0.8

_FILE_LIMITS = {"cloudflare-pages": 20_000, "cloudflare-pages-paid": 100_000}
_BYTE_LIMITS = {"github-pages": 1_000_000_000}


def host_warnings(host: Host, files: int, size: int) -> list[str]:
    return [
        f"The site {'is past' if used > limit else 'nears'} the limit of {host}: "
        f"{used:,} of {limit:,} {unit}. "
        'Set profile = "lean", turn search off, mirror fewer records or change host.'
        for used, limit, unit in (
            (files, _FILE_LIMITS.get(host), "files"),
            (size, _BYTE_LIMITS.get(host), "bytes"),
        )
        if limit and used >= WARNING_SHARE * limit
    ]
