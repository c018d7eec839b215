"""Methods such as `Embeddings.save` need a later package. The top package says where they live."""

import pkgutil
from typing import Any

HOMES: dict[str, str] = {}


def provided(name: str) -> Any:
    return pkgutil.resolve_name(HOMES[name])
