"""Many random sequences of labelling, importing, editing, review and merging, against an oracle."""

import argparse
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from simulated_lab import Lab, set_up

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sequences", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--sites", type=int, default=3, help="how many of the five studies")
    options = parser.parse_args()
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        start, home = set_up(Path(scratch, "start")), Path(scratch, "home")
        for done, seed in enumerate(range(options.first, options.first + options.sequences), 1):
            try:
                Lab(shutil.copytree(start, home), seed, options.sites).run(options.steps)
            except Exception:  # noqa: BLE001 (every kind of failure is counted)
                failed += 1
                print(f"Seed {seed}:", traceback.format_exc(), flush=True)
            shutil.rmtree(home)
            if done % 250 == 0 or done == options.sequences:
                print(f"{done:,} sequences of {options.steps} steps: {failed} failed", flush=True)
    sys.exit(bool(failed))
