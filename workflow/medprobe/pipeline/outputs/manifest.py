"""Drafts the manifest, and the times of the engine jobs."""

import os
import platform
import subprocess
from importlib import metadata

from medprobe import __version__
from medprobe.audit.manifest import FORMAT, Manifest
from medprobe.core import bundle
from medprobe.core.hashing import file_digest, text_digest
from medprobe.core.paths import Paths, named_cell
from medprobe.generation.pins import dataset_pin
from medprobe.items.benchmarks import hub_source
from medprobe.pipeline.run import Run
from medprobe.pipeline.study import Study
from medprobe.store.receipts import read_receipt
from medprobe.store.replies import identity_of

JOB_COLUMNS = (
    *("name", "replica", "generated", "rejected", "prompt_tokens", "cached_tokens", "completion_tokens"),
    *("load_seconds", "generation_seconds", "receipt"),
)


def write_manifest(run: Run, paths: Paths) -> None:
    study = run.study
    used = sorted({path for source in run.sources.values() for path in source.receipts})
    receipts = {path: read_receipt(path) for path in used}
    outputs = [
        *(paths.items(*item_set) for item_set in study.item_sets),
        *map(paths.cell, study.cells),
        *map(paths.table, study.tables),
    ]
    packages = (package.metadata for package in metadata.distributions())  # Each access parses a file.
    manifest = Manifest(
        **dict(study),
        format=FORMAT,
        code={"version": __version__, "sha256": bundle.code_digest(), "commit": _commit()},
        packages=dict(sorted((each["Name"], each["Version"]) for each in packages)),
        hardware={
            "platform": platform.platform(),
            "python": platform.python_version(),
            "cpus": os.cpu_count(),
        },
        models={
            model: dict(
                identity_of(study.config.models[model], receipts[source.receipts[0]].model["revision"])
            )
            for model, source in {named_cell(name).model: s for name, s in run.sources.items()}.items()
        },
        downloads={name: _download(study, paths, name) for name, files in study.data.items() if not files},
        prompt_hashes={prompt.path: text_digest(prompt.text) for prompt in study.prompts.values()},
        sources=run.sources,
        jobs=[{**r.job, "replica": r.replica, "receipt": str(path)} for path, r in receipts.items()],
        store={},
        outputs={str(path): file_digest(path) for path in outputs},
    )
    paths.manifest.write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    # Times differ from run to run, so they stay out of `tables`, whose files are byte-equal.
    rows = [JOB_COLUMNS, *([job.get(column, "") for column in JOB_COLUMNS] for job in manifest.jobs)]
    paths.job_times.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))


def _download(study: Study, paths: Paths, name: str) -> dict[str, str | None]:
    source = hub_source(study.config.datasets[name])
    revision = dataset_pin(paths.store, source.repo, source.revision).revision or source.revision
    file = study.source(name)
    return {**vars(source), "revision": revision, "path": str(file), "sha256": file_digest(file)}


def _commit() -> str | None:
    if not (bundle.ROOT / ".git").exists():
        return None
    try:
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        return subprocess.run(
            command, cwd=bundle.ROOT, capture_output=True, text=True, check=True
        ).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
