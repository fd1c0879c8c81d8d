"""`twentynine rules`."""

import click
from msgspec.structs import asdict

from twentynine.cli.options import format_option, one_of
from twentynine.game.rules import PRESETS, Rules, allowed_values
from twentynine.results.text.formats import render_json, render_table


@click.command()
@click.argument("preset", required=False, type=one_of(PRESETS))
@format_option
def command(preset: str | None, format: str) -> None:
    """Show the presets, or one of them, switch by switch.

    A config starts from a preset and changes any switch:

    \b
      rules: {preset: advanced, last_trick_point: true}
    """
    shown = {name: asdict(rules) for name, rules in PRESETS.items() if preset in (None, name)}
    if format == "json":
        click.echo(render_json(shown[preset] if preset else shown))
        return
    rows = [
        [switch, *(str(rules[switch]).lower() for rules in shown.values()), allowed_values(switch)]
        for switch in Rules.__struct_fields__
    ]
    click.echo(render_table(["switch", *shown, "values"], rows, format))
