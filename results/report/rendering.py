"""The templates that pages are written from, with their style and script."""

import zlib
from base64 import b64encode
from functools import cache
from hashlib import sha256

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup
from msgspec import json

from twentynine.protocol.text import clean, counted
from twentynine.results.report import wording
from twentynine.results.report.panels import history_chart, parameter_chart
from twentynine.results.report.ratings import gains_plot
from twentynine.results.review.situations import TERMS
from twentynine.results.store.stages import Placing
from twentynine.results.text import comparison, history, pick, tuning
from twentynine.results.text.formats import bounds_text, values_text
from twentynine.results.text.standings import (
    MOST_FOR_A_GRID,
    chance_text,
    describe_cut,
    interval_text,
    is_head_to_head,
    lead_text,
)

_STYLES = ("theme", "layout", "charts", "contest", "table", "replay")
_SCRIPTS = (
    "dom", "redraw", "address", "pickers", "finder", "matches", "cards", "table", "commentary",
    "replay", "controls", "follow", "main",
)  # fmt: skip


def template(name: str) -> Template:
    return _environment().get_template(name)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("twentynine.results.report"),
        extensions=["jinja2.ext.do"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: clean(value) if type(value) is str else value,
    )
    environment.filters |= {
        "action": wording.action_text,
        "chance": lambda chance: str(chance_text(chance)),
        "counted": counted,
        "cut_notes": describe_cut,
        "duration": wording.duration,
        "exact": wording.exact,
        "interval": interval_text,
        "limits": wording.limits_text,
        "number": "{:,}".format,
        "packed": lambda value: packed(json.encode(value, enc_hook=str)),
        "percent": wording.percent,
        "quotes": wording.quotes,
        "signed": wording.signed,
        "tenths": wording.decimal,
        "values": values_text,
        "with_code": wording.with_code,
        "without_margin": wording.without_margin,
    }
    environment.globals |= _assets(environment) | {
        "Placing": Placing,
        "big_field": MOST_FOR_A_GRID,
        "bounds_text": bounds_text,
        "comparison_text": comparison,
        "habit_terms": TERMS,
        "history_chart": history_chart,
        "history_text": history,
        "is_head_to_head": is_head_to_head,
        "lead_text": lead_text,
        "pick_text": pick,
        "gains_plot": gains_plot,
        "parameter_chart": parameter_chart,
        "tuning_text": tuning,
    }
    return environment


def _assets(environment: Environment) -> dict[str, str]:
    """The page's style and script, and the script's hash for its security policy."""

    def joined(names: tuple[str, ...], ending: str) -> Markup:
        assert environment.loader
        read = environment.loader.get_source
        return Markup("\n".join(read(environment, name + ending)[0] for name in names))

    script = joined(_SCRIPTS, ".js")
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return {"style": joined(_STYLES, ".css"), "script": script, "script_hash": digest}


def packed(json: bytes) -> str:
    """JSON, deflated and in base 64, which is small and can't end the element that holds it."""
    return b64encode(zlib.compress(json)).decode()
