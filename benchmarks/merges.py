"""Many random sequences of labelling, importing, editing, review and merging, against an oracle."""

import argparse
import sys
import tempfile
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from simulated_lab import Lab, set_up

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sequences", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--steps", type=int, default=20)
    options = parser.parse_args()
    failed = []
    for done, seed in enumerate(range(options.first, options.first + options.sequences), 1):
        with tempfile.TemporaryDirectory() as scratch:
            try:
                Lab(set_up(Path(scratch)), seed).run(options.steps)
            except Exception:  # noqa: BLE001 (every kind of failure is counted)
                failed.append(seed)
                print(f"Seed {seed}:", traceback.format_exc(), flush=True)
        if done % 500 == 0 or done == options.sequences:
            print(f"{done:,} sequences of {options.steps} steps: {len(failed)} failed", flush=True)
    sys.exit(bool(failed))
