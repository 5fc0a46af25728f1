"""The command line. Commands import NumPy only when they run, so that --help is instant."""

import contextlib
import gc
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import click

import kmquant
from kmquant.cli.mistakes import explained
from kmquant.cli.printing import print_error
from kmquant.cli.quiet_libraries import quiet_libraries
from kmquant.errors import KmquantError, UsageError, cause

_COMMANDS = ["compress", "decompress", "info", "palette", "segment", "sweep"]


class _Commands(click.Group):
    """Each command is in the module of its name, which is loaded only when it is wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"kmquant.cli.{cmd_name}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS and not ctx.resilient_parsing:
            raise UsageError(f"{args[0]!r} is not a command; use one of {', '.join(_COMMANDS)}")
        return super().resolve_command(ctx, args)


def _print_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        from kmquant.kernels.library import active

        click.echo(f"kmquant {kmquant.__version__} (kernels: {active()})")
        context.exit()


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  kmquant compress photo.jpg -k 4
  kmquant compress site --in-place
  kmquant palette logo.png""",
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version and the kernels in use.",
)
def cli() -> None:
    """Reduce images to a few well-chosen colours, with k-means."""


def _run() -> int:
    try:
        # On Windows, Click would expand the globs of --exclude too. `options.inputs` does inputs.
        code: int | None = cli.main(
            prog_name="kmquant", standalone_mode=False, windows_expand_args=False
        )
        if sys.stdout is not None:
            sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        print_error(explained(error, sys.argv[1:]))
        return error.exit_code
    except (KmquantError, OSError, MemoryError) as error:
        print_error(cause(error))
        return 2 if isinstance(error, UsageError) else 1
    except (click.Abort, KeyboardInterrupt):
        return 130
    return code or 0


def main() -> NoReturn:
    # Work is spread over our own threads and processes; these pools only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    for descriptor in (0, 1, 2):  # a closed one must not be reused for a file
        try:
            os.fstat(descriptor)
        except OSError:
            os.open(os.devnull, os.O_RDWR)
    quiet_libraries()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        code = _run()
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else 1
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(code)  # a normal exit would wait for the threads of an interrupted job
