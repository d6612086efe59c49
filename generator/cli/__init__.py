"""The command line: the only part that prints."""

import os
import sys

from ..errors import ConfigError, MirrorError
from .arguments import parse_arguments
from .terminal import Terminal

INTERRUPTED = 130


def main() -> int:
    arguments = parse_arguments(sys.argv[1:])
    with Terminal(as_json=getattr(arguments, "json", False)) as terminal:
        try:
            succeeded = arguments.run(arguments, terminal)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader, such as `head`, has seen enough. Python would complain again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except (MirrorError, OSError) as error:
            terminal.fail(error)
            return 2 if isinstance(error, ConfigError) else 1
        except KeyboardInterrupt:
            terminal.say("Interrupted. Run the command again to finish.")
            return INTERRUPTED
    return 0 if succeeded else 1
