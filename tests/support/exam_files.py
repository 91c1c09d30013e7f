"""Small question files, and their items as a study would ask them."""

import json

from medprobe.config.datasets import Dataset
from medprobe.items.selection import prepare

METALS = ["Iron", "Iodine", "Zinc", "Copper"]


def objects(tmp_path, *rows):
    path = tmp_path / "q.jsonl"
    path.write_text("\n".join(json.dumps({"question": f"Q{n}?", **row}) for n, row in enumerate(rows)))
    return path


def prepared(path, **settings):
    return prepare(Dataset(path=str(path), **settings), path, 42)
