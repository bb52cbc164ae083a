"""The stored format as one JSON document, generated from the typed classes.

`python -m hoirefine.store.schema > schemas/format-1.json` renews the published copy.
"""

import inspect
import json
from dataclasses import asdict
from typing import Any

import msgspec

from hoirefine.motion.body import BodyText
from hoirefine.motion.capture import Capture, Mesh
from hoirefine.motion.clip import Reference, Zones
from hoirefine.motion.guide import Guide
from hoirefine.motion.parts import ConvexParts
from hoirefine.motion.rollout import Rollout
from hoirefine.store.layout import Field, fields
from hoirefine.store.manifest import Entry, Header, Seal
from hoirefine.store.version import FORMAT_VERSION

FILES = (Mesh, Capture, Zones, ConvexParts, Reference, Rollout, Guide, BodyText)


def schema() -> str:
    classes: list[type] = list(FILES)
    for cls in classes:
        classes += dict.fromkeys(field.kind for field in fields(cls) if field.nested and field.kind not in classes)
    lines, definitions = msgspec.json.schema_components([Header, Entry, Seal], ref_template="#/manifest/$defs/{name}")
    document = {
        "format_version": FORMAT_VERSION,
        "files": [cls.__name__ for cls in FILES],
        "records": {
            cls.__name__: {"meaning": inspect.getdoc(cls), "fields": {f.name: _describe(f) for f in fields(cls)}}
            for cls in classes
        },
        "manifest": dict(zip(("first_line", "clip_line", "last_line"), lines, strict=True)) | {"$defs": definitions},
    }
    return json.dumps(document, indent=1)


def _describe(field: Field) -> dict[str, Any]:
    kind = asdict(field.spec) if field.spec else {"list_of" if field.many else "type": field.kind.__name__}
    return kind | ({} if field.required and not field.nullable else {"optional": True})


if __name__ == "__main__":
    print(schema())
