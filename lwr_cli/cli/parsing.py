"""Typer checks every value with pydantic, whose import is a quarter of a short run. Text and
defaults need no check, so most runs never load it."""

from functools import partial
from typing import Any

from typer.core import TyperGroup

from lwr_cli.cli.help import hide_types


class Program(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        commands: list[Any] = [self, *self.commands.values()]
        for parameter in (each for command in commands for each in command.get_params(ctx)):
            parameter.process_value = partial(_value, parameter, parameter.process_value)
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        hide_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


def _value(parameter: Any, check: Any, context: object, given: object) -> object:
    is_plain = given is parameter.default or parameter.type_descriptor.item_type is str
    return given if is_plain else check(context, given)
