"""`twentynine check`"""

import sys
from pathlib import Path

import click
from msgspec.structs import replace

from twentynine.cli.flags import Flags, limit_flags, option_flags
from twentynine.cli.options import (
    PATH,
    bot_output_option,
    config_option,
    format_option,
    junit_option,
    one_of,
)
from twentynine.cli.output.console import note
from twentynine.game.rules import PRESETS, Rules, describe_rules
from twentynine.protocol.errors import InputError
from twentynine.results.records.cases import Case, read_cases
from twentynine.tournaments.cache import Places
from twentynine.tournaments.check.cases import check_cases, junit_tests, render_cases
from twentynine.tournaments.check.result import junit_steps, render_result
from twentynine.tournaments.check.walk import check_bot
from twentynine.tournaments.config.flags import BotOptions, Overrides
from twentynine.tournaments.config.model import BotConfig, Config
from twentynine.tournaments.frozen.copy import MISSING
from twentynine.tournaments.junit import JUnitFile, Redactor
from twentynine.tournaments.run.launch import copy_of, launch_of
from twentynine.tournaments.run.naming import config_for


@click.command("check")
@click.argument("word", metavar="BOT")
@config_option
@click.option(
    "--rules",
    "presets",
    type=one_of(PRESETS),
    multiple=True,
    help="Check under this preset only; may be repeated.  [default: all, and the config's rules]",
)
@click.option(
    "--cases",
    type=PATH,
    metavar="FILE",
    help="Ask it only these positions, as `replay --save` writes them.",
)
@junit_option
@bot_output_option
@option_flags
@limit_flags
@format_option
def command(
    word: str,
    config_path: Path | None,
    presets: tuple[str, ...],
    cases: Path | None,
    junit: Path | None,
    bot_output: bool,
    flags: Flags,
    format: str,
) -> None:
    """Walk a bot through the whole protocol, rare positions included.

    BOT is a quoted command line, a house bot, or a name in the config. Exits with 1 at the first
    failure, showing the line sent, the line received and the likely fix.

    \b
      twentynine check "python3 bot.py"
      twentynine check mine --config ladder.yaml
      twentynine check "python3 bot.py" --cases blunders.jsonl
    """
    if cases and presets:
        raise click.UsageError("--rules doesn't go with --cases: each case has its own rules.")
    if cases and junit and cases.resolve() == junit.resolve():
        raise click.UsageError("--junit would write over the file of --cases; name another.")
    report = JUnitFile(junit, "check", "check")
    redactor = Redactor(bot_output, {word: "the bot"})
    try:
        with redactor.reading_config():
            config, [name] = config_for([word], config_path)
            config = BotOptions.read(flags).apply(Overrides(flags).apply(config))
        bot = next((bot for bot in config.bots if bot.name == name), None)
        if bot is None:
            raise InputError(f"{name} is a team; check each of its bots")
        positions = _read(cases) if cases else None
        copy = copy_of(bot, config, click.get_current_context().with_resource(Places()))
    except InputError as error:
        report.write_error(*redactor.error(error))
        raise
    if positions:
        answers = check_cases(
            lambda rules: launch_of(bot, replace(config, rules=rules), None, copy), positions
        )
        passed, text = answers.passed, render_cases(answers, format)
        tests = junit_tests(answers, redactor)
        has_started = not answers.failure
    else:
        found = check_bot(launch_of(bot, config, None, copy), _rule_sets(bot, config, presets))
        passed, text = found.passed, render_result(found, format)
        tests = junit_steps(found, redactor)
        has_started = any(step.replies for step in found.steps)
    report.write(tests)
    click.echo(text)
    if copy and not passed and (not has_started or MISSING.search(text)):
        note(f"\n{copy.advice(text)}")
    if not passed:
        sys.exit(1)


def _read(path: Path) -> list[Case]:
    if cases := read_cases(path):
        return cases
    raise InputError(f"{path} holds no cases; `twentynine replay --save` adds one")


def _rule_sets(bot: BotConfig, config: Config, presets: tuple[str, ...]) -> dict[str, Rules]:
    own = {describe_rules(config.rules): config.rules}
    if bot.protocol != "smartbots":
        return {preset: PRESETS[preset] for preset in presets} or own | PRESETS
    if any(PRESETS[preset] != config.rules for preset in presets):  # its bridge is set up for one
        raise InputError(f"{bot.name} speaks smartbots, so only the config's rules can be checked")
    return own
