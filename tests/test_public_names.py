"""What an editor, a notebook or `help` asks of each public name."""

import inspect
import pydoc
import subprocess
import sys
import typing

import pytest

from twentynine import bots, results, tournaments


@pytest.mark.parametrize("module", [bots, results, tournaments])
def test_every_public_name_has_help_a_signature_and_type_hints(module):
    page = pydoc.render_doc(module, renderer=pydoc.plaintext)
    for name in module.__all__:
        value = getattr(module, name)
        assert name in page
        assert pydoc.render_doc(value)
        members = []
        if inspect.isclass(value):
            typing.get_type_hints(value)
            members = [
                getattr(each, "fget", each)
                for key, each in inspect.getmembers(value)
                if key == "__init__" or not key.startswith("_")
            ]
            if not issubclass(value, Exception | dict):  # Python has no signature for those
                inspect.signature(value)
        for each in value, *members:
            if inspect.isroutine(each) and "twentynine" in (getattr(each, "__module__", "") or ""):
                inspect.signature(each)
                typing.get_type_hints(each)


def test_the_kit_starts_without_what_only_its_annotations_name():
    code = "import sys; had = {*sys.modules}; import twentynine.bots; print(*{*sys.modules} - had)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split()
    assert "twentynine.bots.kit.bot" in loaded
    assert not {"random", "pathlib", "numpy", "twentynine.game.deal"}.intersection(loaded)
