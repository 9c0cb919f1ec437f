"""What Python calls the library's options. The build reads this file too, so it stands alone."""

import os

PathLike = str | os.PathLike[str]
Size = int | str  # bytes, or such as "1.5GiB"; every unit is a power of 1,024

# By the field in C++. Any other keyword is the field's own name.
KEYWORDS = {
    "weight_column": "weight",
    "time_column": "time",
    "value_type": "dtype",
    "vertex_files": "vertices",
    "chunk_bytes": "chunk_size",
    "partition_bytes": "partition_size",
    "memory_bytes": "memory",
    "gpu_cache_bytes": "gpu_cache",
    "scratch_bytes": "scratch_size",
    "card_timeout_seconds": "card_timeout",
    "timeout_seconds": "timeout",
}


def spelled(field: str, value: str) -> str:
    """An option as a message names it, perhaps with the value to give it."""
    given = value.title() if value in ("", "true", "false") else f'"{value}"'
    return f"{KEYWORDS.get(field, field)}={given}"
