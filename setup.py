"""The optional C extension. All else is in pyproject.toml."""

import sys
from glob import glob

from setuptools import Extension, setup

native = Extension(
    "twentynine.protocol.native._core",
    sorted(glob("protocol/native/*.c")),
    depends=glob("protocol/native/*.h"),
    extra_compile_args=[
        "-O3",
        "-g0",
        "-fvisibility=hidden",
        *(["-fno-plt"] if sys.platform == "linux" else []),
    ],
    optional=True,  # with no compiler, the install goes on and Python does its work
)
setup(ext_modules=[native])
