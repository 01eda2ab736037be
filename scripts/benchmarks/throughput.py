"""`python throughput.py MODEL TEXTS [OPTIONS]` prints the words a second from lines to JSON.

Loading is left out.
"""

import json
import sys
import time
from pathlib import Path

import nested_structs


def main(model: str, texts: str, options: str = "{}") -> None:
    pipeline = nested_structs.load(model, **json.loads(options))
    lines = Path(texts).read_text(encoding="utf-8").splitlines()
    list(pipeline(lines[:10]))
    start = time.perf_counter()
    for result in pipeline(lines):
        json.dumps(result.to_json(), ensure_ascii=False)
    seconds = time.perf_counter() - start
    print(json.dumps({"words_per_second": sum(len(line.split()) for line in lines) / seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
