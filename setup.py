"""The optional C extension. All else is in pyproject.toml."""

import sys
from pathlib import Path
from zlib import crc32

from setuptools import Extension, setup

files = sorted(p for p in Path("protocol/native").iterdir() if p.suffix in (".c", ".h", ".py"))
checksum = crc32(b"".join(file.read_bytes() for file in files)) >> 1
flags = ["-O3", "-g0", "-fvisibility=hidden", *(["-fno-plt"] if sys.platform == "linux" else [])]

native = Extension(
    "twentynine.protocol.native._core",
    [str(file) for file in files if file.suffix == ".c"],
    depends=[*map(str, files)],
    define_macros=[("CHECKSUM", str(checksum))],
    extra_compile_args=flags,
    optional=True,  # with no compiler, the install goes on and Python does its work
)
setup(ext_modules=[native])
