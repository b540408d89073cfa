"""The look of --help: the few options that most people need come first."""

from collections.abc import Sequence
from typing import Any

from typer.core import TyperArgument, TyperCommand


def examples(commands: Sequence[str]) -> str:
    return "\n".join(["[bold]Examples[/bold]", *(f"[dim]$[/dim] {line}" for line in commands)])


def leading_with(common: Sequence[str]) -> type[TyperCommand]:
    """Commands share their options, and each has its own that are `common`."""

    def place(parameter: Any) -> int:
        name = parameter.opts[0]
        return common.index(name) if name in common else len(common)

    class Command(TyperCommand):
        def format_help(self, ctx: Any, formatter: Any) -> None:
            self.params.sort(key=place)
            options: list[Any] = self.params
            for parameter in options[: len(common)]:
                parameter.rich_help_panel = None  # that panel is the first
            names = {parameter.name for parameter in self.params}
            for parameter in options:  # beside --taus, --tau is only another name for it
                parameter.hidden = f"{parameter.name}s" in names
            hide_types(self.get_params(ctx))
            super().format_help(ctx, formatter)

    return Command


def hide_types(parameters: list[Any]) -> None:
    """Typer would show a flag as taking a <bool>, and the files as a <list[str]>."""
    for parameter in parameters:
        if isinstance(parameter, TyperArgument) or parameter.is_flag:
            parameter.display_type_rich = lambda ctx: None
