"""A built dataset through the audit, as it is split and with its rows dealt at random; and the size of its report.

python -m benchmarks.audit_splits DATASET
"""

import os
import resource
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import polars as pl

from v2tatc_data.dataset.manifest import read_manifest
from v2tatc_data.quality.audit.findings import Audit, examine
from v2tatc_data.quality.audit.sources import open_corpus
from v2tatc_data.quality.report import report


def leaks(result: Audit) -> str:
    return ", ".join(f"{leak.check} in {leak.rows:,} rows" for leak in result.leaks) or "no leak"


def main(dataset: Path) -> None:
    print(f"{sum(read_manifest(dataset).rows('pairs').values()):,} pairs")
    corpus = open_corpus(dataset, None, {}, listen=True)
    built = examine(corpus)
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"as built: {leaks(built)}; passed {', '.join(built.passed)}; {time.process_time():.0f} CPU s, {peak_gb:.2f} GB"
    )
    dealt = corpus.rows.with_columns(pl.col("split").shuffle(seed=0))
    print(f"shuffled: {leaks(examine(replace(corpus, rows=dealt, sounds=())))}")
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        page = report(dataset, folder, checks=False)
        print(f"report without findings: {page.bytes / 1e6:.1f} MB, {time.process_time() - started:.0f} CPU s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ["V2TATC_CACHE"] = empty
        main(Path(sys.argv[1]))
