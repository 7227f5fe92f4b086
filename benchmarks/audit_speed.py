"""`xmc audit` against the same probes in scikit-learn, and the cost of the headline that a build pays.

python benchmarks/audit_speed.py [BUILT_FOLDER | --demo N]
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measure import measure, measure_command, speedup

import xmc
from xmc.audit import headline
from xmc.dataset import open_dataset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--demo", type=int, default=2000, help="without a folder, build this many demo items")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        built = open_dataset(options.folder or xmc.build("demo", f"{scratch}/xmc", limit=options.demo).folder)
        offline = {"HF_HOME": scratch, "HF_HUB_OFFLINE": "1", "HF_DATASETS_DISABLE_PROGRESS_BARS": "1"}
        ours = measure_command(
            [sys.executable, "-m", "xmc", "audit", built.folder, "--json"], statuses=(0, 1)
        )
        usual = Path(__file__).with_name("audit_usual.py")
        theirs = measure_command([sys.executable, usual, built.folder], env=offline)
        bundles = {split: list(built.bundles(split, images=False)) for split in built.splits}
    print(f"{built.size:,} bundles\nxmc audit     {ours}\nscikit-learn  {theirs}\n{speedup(ours, theirs)}")
    print(f"headline      {measure(lambda: headline(bundles))[1]}")
    their_aucs = json.loads(theirs.output)
    for probe in json.loads(ours.output)["probes"]:
        name, auc = probe["name"], probe["overall"]["auc"]
        print(f"  {name:20} AUC {auc:.3f}, scikit-learn {their_aucs[name]:.3f}")


if __name__ == "__main__":
    main()
