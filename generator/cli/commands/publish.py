"""`pith-mirror publish`: build the site, and push it to a git branch."""

from argparse import ArgumentParser, Namespace

from ...commands.build import Options
from ...commands.publish import floor_of, open_branch, publish
from ...config.project import Config
from ...publish.target import DEFAULT_BRANCH, find_target
from ..arguments import add_shared, config_of, switch
from ..terminal import Terminal
from .build import noted_for_status, reported_build


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--remote", default="origin", metavar="NAME_OR_URL", help="default: origin")
    parser.add_argument(
        "--branch", default=DEFAULT_BRANCH, metavar="NAME", help=f"default: {DEFAULT_BRANCH}"
    )
    parser.add_argument(
        "--replace", **switch("delete the branch's other files, except CNAME, and replace its log")
    )
    parser.add_argument(
        "--no-history", **switch("leave one commit on the branch, and drop the earlier ones")
    )
    add_shared(parser, "--base-url", "--keep-going")


def run(arguments: Namespace, terminal: Terminal) -> bool:
    config = config_of(arguments)
    with noted_for_status(config, "publish"):
        _publish(config, arguments, terminal)
    return True


def _publish(config: Config, arguments: Namespace, terminal: Terminal) -> None:
    branch = arguments.branch
    target = find_target(config.project, config.content, remote=arguments.remote, branch=branch)
    with open_branch(target, config, terminal) as published:
        options = Options(
            keep_going=arguments.keep_going,
            check_contents=True,
            floors=floor_of(published, target),
            replaces_log=arguments.replace,
            online=published.suffixes(),
            noted_as="publish",
        )
        with reported_build(config, options, terminal) as built:
            commit = publish(
                config,
                built,
                target,
                published,
                replace=arguments.replace,
                keep_history=not arguments.no_history,
                progress=terminal,
            )
    terminal.show(f"Published {commit[:12]} to {branch}." if commit else f"{branch} is up to date.")
