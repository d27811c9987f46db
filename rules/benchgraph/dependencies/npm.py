"""Node packages."""

import re
from pathlib import Path

from benchgraph.dependencies.model import Dependencies, declarations, fetched, online, refusal
from benchgraph.sandbox.model import Isolation, Mount


def prefetch(project: Path, toolchain: str, isolation: Isolation, trusted: bool) -> Dependencies:
    files = declarations(project, ["/package.json", "/package-lock.json"])
    if "package.json" not in files:
        return Dependencies()
    for section in re.findall(rb'(?i)dependencies"\s*:\s*\{([^}]*)\}', files["package.json"]):
        if not trusted and (found := re.search(rb':\s*"((?!npm:|file:)[^"]*[:/][^"]*)"', section)):
            raise refusal(found[1].decode(errors="replace"))
    script = "npm install --ignore-scripts --no-audit --no-fund --replace-registry-host=always --cache /deps/cache"
    folder = fetched("npm", files, lambda folder: online(script, files, folder, toolchain, isolation))
    lock = (folder / "project/package-lock.json").read_text(errors="replace")
    settings = {"offline": "true", "cache": "/tmp/npm", "audit": "false", "fund": "false", "update_notifier": "false"}
    return Dependencies(
        (Mount(folder, "/deps/npm"),),
        {f"npm_config_{name}": value for name, value in settings.items()},
        "cp -r /deps/npm/cache /tmp/npm; cp -a /deps/npm/project/. .",
        tuple(sorted(set(re.findall(r'(?:node_modules/|"name": ")((?:@[^/"]+/)?[^/"]+)"', lock)))),
        (folder / "project/node_modules",),
    )
