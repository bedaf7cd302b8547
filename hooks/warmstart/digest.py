"""Hash content to identify it. These hashes are not used for security."""

import importlib


def hexdigest(data: bytes, algorithm: str = "sha1") -> str:
    """Return the hash of `data` in hexadecimal.

    Importing `hashlib` loads OpenSSL, which adds about 6% to a commit hook's CPU time. So, like the
    standard `random`, this prefers the implementation that is built into the interpreter.
    """
    try:
        module = importlib.import_module("_sha1" if algorithm == "sha1" else "hashlib")
    except ImportError:
        module = importlib.import_module("hashlib")
    return str(getattr(module, algorithm)(data, usedforsecurity=False).hexdigest())
