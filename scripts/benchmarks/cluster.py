"""The CPU time of a record, from PubMed XML through Ray to Parquet, on a cluster of this machine.

In scripts/, run `python -m benchmarks.cluster FEW MANY`. Each is a file, a folder or a
glob of PubMed XML. The job on FEW gives the cost of starting, which is taken off that of MANY.
"""

import argparse
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.local_ray import local_cluster, processes
from nested_structs.serving.ray import predict, read_articles

PUBMED_RECORDS = 38_000_000


def cost_of_a_record(few: str, many: str) -> dict[str, float]:
    with local_cluster(2):
        _, small, large = map(_measure, (few, few, many))  # One warms up.
    extra = {key: large[key] - small[key] for key in large}
    each = {f"{key}_a_record": extra[key] / extra["records"] for key in ("cpu_seconds", "bytes")}
    return {
        "records": extra["records"],
        "cpu_seconds_to_start": small["cpu_seconds"],
        **each,
        "core_hours_for_pubmed": each["cpu_seconds_a_record"] * PUBMED_RECORDS / 3600,
    }


def _measure(source: str) -> dict[str, float]:
    """Counts the driver and all of Ray. An actor ends with its job, so the times are polled."""
    tagged = predict(read_articles(source), "builtin:biomed", actors=1)
    before = _cpu_seconds()
    latest = dict(before)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        job = pool.submit(tagged.write_parquet, folder)
        while not job.done():
            wait([job], timeout=1)
            latest |= _cpu_seconds()
        job.result()
        errors = pq.read_table(folder, columns=["error"])["error"]
        assert errors.null_count == len(errors), errors.drop_null()
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
    seconds = sum(latest.values()) - sum(before.values())
    return {"records": len(errors), "cpu_seconds": seconds, "bytes": size}


def _cpu_seconds() -> dict[int, float]:
    import psutil

    seconds = {0: time.process_time()}
    for process in processes():
        with suppress(psutil.NoSuchProcess):
            seconds[process.pid] = sum(process.cpu_times()[:2])
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("few")
    parser.add_argument("many")
    print(json.dumps(cost_of_a_record(**vars(parser.parse_args())), indent=2))
