"""The config's JSON Schema, for editors."""

from copy import deepcopy
from typing import Any

from twentynine.tournaments.config.written import CONFIG


def config_schema() -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A twentynine ladder",
        **deepcopy(CONFIG.schema),
    }
