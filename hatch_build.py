"""Record in each sdist and wheel the commit that it was built from, for `init` to pin."""

import json
import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = {"sdist": "hooks/warmstart", "wheel": "warmstart"}


class RecordOrigin(BuildHookInterface):
    """Add `origin.json` to a build. A wheel that is built from an sdist keeps the sdist's."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        module = runpy.run_path(f"{self.root}/hooks/warmstart/scaffold/origin.py")
        origin = module["checkout_origin"](Path(self.root))
        if origin and version != "editable":
            record = Path(self.folder.name, module["ORIGIN_FILE"])
            record.write_text(json.dumps(origin), encoding="utf-8")
            target = f"{PACKAGE[self.target_name]}/scaffold/{record.name}"
            build_data["force_include"][str(record)] = target

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
