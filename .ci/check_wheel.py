"""Check what a built wheel holds: `python .ci/check_wheel.py WHEEL`."""

import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from hmm_datasets import CATALOGUE

MAX_BYTES = 10_000_000
# Above all not `datasets`, which would overwrite Hugging Face's package of that name.
PACKAGES = {"applications", "hmm_datasets", "hmmcore"}


def faults(wheel: Path) -> Iterator[str]:
    """Yield each way in which the wheel is not what we mean to publish."""
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    if wheel.stat().st_size > MAX_BYTES:
        yield f"it has {wheel.stat().st_size:,} bytes, over the limit of {MAX_BYTES:,}"
    top_level = {name.split("/")[0] for name in names if ".dist-info/" not in name}
    if top_level != PACKAGES:
        yield f"it installs {sorted(top_level)}, not {sorted(PACKAGES)}"
    shipped = [f"hmm_datasets/{data.path}" for data in CATALOGUE.values() if data.kind != "corpus"]
    for part in (".dist-info/licenses/LICENSE", "hmm_datasets/TERMS.md", *shipped):
        if not any(part in name for name in names):
            yield f"it lacks {part}"


if __name__ == "__main__":
    wheel = Path(sys.argv[1])
    if found := list(faults(wheel)):
        sys.exit("\n".join(f"{wheel.name}: {fault}" for fault in found))
    print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB, with its data and their terms")
