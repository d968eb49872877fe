"""Makes a clean training set from Parquet shards.

usage: training_set.py TRAIN TEST OUT

TRAIN and TEST are folders of shards with the columns `id`, `board` and `first_click`. OUT gets
`tensors.npz` and `table.parquet`, for the training boards that need no guess and are not in the
test set, however turned.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import minebatch


def main(train: Path, test: Path, out: Path) -> None:
    columns = ["canonical", "board", "clicks", "logic", "start_row", "start_col"]
    solvable = minebatch.solve_file(
        train, columns, with_fields="id", at_field="first_click", where="noguess=1"
    )
    seen = pl.DataFrame(minebatch.solve_file(test, "canonical"))
    table = pl.DataFrame(solvable).join(seen, on="canonical", how="anti", maintain_order="left")

    starts = table.select("start_row", "start_col").to_numpy() - 1
    observations = minebatch.counts(table["board"], reveal="start", at=starts)
    np.savez_compressed(out / "tensors.npz", x=observations, y=minebatch.read(table["board"]))
    table.write_parquet(out / "table.parquet")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
