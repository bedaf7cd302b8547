"""Build a `Config` from YAML text."""

from warmstart.config import build_config
from warmstart.config_file import read_settings


def parse_config(text):
    return build_config(read_settings(text))
