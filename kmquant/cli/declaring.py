"""How an option is declared, with its conflicts and who may set it; and help in groups."""

import textwrap
from collections.abc import Callable, Collection, Mapping
from typing import Any, Literal, TypeVar

import click

from kmquant.cli import status_line
from kmquant.settings import (
    CONFLICTS,
    is_set,
)

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]


class Option(click.Option):
    """An option, with every rule that concerns it."""

    def __init__(
        self,
        *arguments: Any,
        group: str,
        scope: Literal["command", "run", "file"] = "file",
        common: bool = False,
        conflicts: Collection[str] = (),
        conflicts_if: Mapping[str, Callable[[Any, Any], bool]] | None = None,
        needs: Callable[[Any], str | None] = lambda _: None,
        new_files_only: bool = False,
        protects: bool = False,
        gives_way: bool = False,
        **keywords: Any,
    ) -> None:
        """`group` is its heading in the help, and a short help describes only the `common` ones.

        `scope` says who may set it: the command line alone; also a settings file, for the whole
        run; or also an override, for some files. A file that came with a clone must not decide what
        is overwritten, or where pictures are sent.

        It cannot be combined with the options in `conflicts`, nor with those that its field in
        `Settings` names, nor with one in `conflicts_if` whose function is true of the two values.
        Without the option that its value `needs`, a setting is passed over. One that is
        `new_files_only` conflicts with `--in-place` and `--check`.

        A setting that `protects` holds for all that is below its file, until something stronger
        names it. It also wins over a conflicting option on the command line, if that `gives_way`.
        """
        super().__init__(*arguments, **keywords)
        self.group = group
        self.scope = scope
        self.common = common
        self.needs = needs
        self.protects = protects
        self.gives_way = gives_way
        self._conflicts = {*conflicts, *CONFLICTS.get(self.name or "", ())}
        self._conflicts |= {"in_place", "check"} if new_files_only else set()
        self._conflicts_if = conflicts_if or {}

    def clashes(self, value: object, other: "Option", other_value: object) -> bool:
        """Whether this option at `value` cannot be combined with another at `other_value`."""
        if self._rules_out(value, other.name or "", other_value):
            return True
        return other._rules_out(other_value, self.name or "", value)

    def _rules_out(self, value: object, other: str, other_value: object) -> bool:
        """A conflict is declared by only one of the two options."""
        if not (is_set(value) and is_set(other_value)):
            return False
        if other in self._conflicts_if:
            return self._conflicts_if[other](value, other_value)
        return other in self._conflicts


class Command(click.Command):
    """If it has `--help-all`, its help describes the common options and only lists the others."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = tuple(args)  # as they were typed, for `repeating.py`
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with status_line.showing(not ctx.params.get("quiet")):
            return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        others = []
        is_short = "help_all" not in ctx.meta and any(p.name == "help_all" for p in self.params)
        for parameter in self.params:
            if not isinstance(parameter, Option) or parameter.hidden:
                continue
            if is_short and not parameter.common:
                others.append(parameter.opts[-1])
                continue
            value = "" if parameter.is_flag else f" {parameter.make_metavar(ctx)}"
            row = ", ".join(parameter.opts) + value, parameter.help or ""
            groups.setdefault(parameter.group, []).append(row)
        for name, rows in groups.items():
            with formatter.section(name):
                formatter.write_dl(rows)
        if others:
            with formatter.section("More, which --help-all describes"):
                for line in textwrap.wrap(
                    " ".join(others), formatter.width - 2, break_on_hyphens=False
                ):
                    formatter.write(f"  {line}\n")


def _print_whole_help(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        context.meta["help_all"] = True
        click.echo(context.get_help())
        context.exit()


help_all = click.option(
    "--help-all", is_flag=True, is_eager=True, expose_value=False, callback=_print_whole_help
)


def option(group: str, *names: str, help: str, **keywords: Any) -> Decorator[Any]:
    return click.option(*names, cls=Option, group=group, help=help, **keywords)


def flag(group: str, *names: str, help: str, **rules: Any) -> Decorator[Any]:
    """An option without a value. Its `--no-` form undoes a settings file, and is not listed."""
    forms = [f"{name}/--no-{name[2:]}" if name.startswith("--") else name for name in names]
    return option(group, *forms, help=help, default=False, **rules)


def together(*decorators: Decorator[Any]) -> Decorator[Any]:
    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply
