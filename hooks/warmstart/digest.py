"""Hashes that name content. None of them guards anything."""

import importlib


def hexdigest(data: bytes, algorithm: str = "sha1") -> str:
    """The hash of `data`.

    Importing `hashlib` loads OpenSSL, which takes a hook longer than all its hashing. So, like
    the standard `random`, this prefers the implementation that is built into the interpreter.
    """
    try:
        module = importlib.import_module("_sha1" if algorithm == "sha1" else "hashlib")
    except ImportError:
        module = importlib.import_module("hashlib")
    return str(getattr(module, algorithm)(data, usedforsecurity=False).hexdigest())
