"""Commands that take turns, each in a process of its own."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence

Figures = dict[str, float]


def measure(command: Sequence[object]) -> Figures:
    """A command's wall time and peak memory, with any figures that it prints as a JSON object."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"benchmark: this failed: {' '.join(map(str, command))}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    printed = json.loads(output) if output.startswith(b"{") else {}
    return {"process_seconds": seconds, "peak_megabytes": megabytes, **printed}


def measure_in_turns(commands: Mapping[str, Sequence[object]], rounds: int) -> dict[str, Figures]:
    """The median of each figure of each command. A round runs every command once."""
    turns = [{name: measure(each) for name, each in commands.items()} for _ in range(rounds)]
    return {
        name: {key: statistics.median(turn[name][key] for turn in turns) for key in figures}
        for name, figures in turns[0].items()
    }
