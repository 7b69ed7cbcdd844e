"""The Python side of test_travel.py. It takes the words that the Rust example `files` takes."""

import sys

import numpy as np
from origann import Dataset, Encoder, Model, Table


def make_model(how: str, first: str, second: str) -> Model:
    if how == "import":
        return Model.from_state_dict(second, first)
    if how == "table":
        table = Table.read(first)
        data = Encoder(table, {second: "target"}).encode(table, targets=True)
    else:
        data = Dataset.read(first, second)
    model = Model.for_data(data, seed=42)
    model.fit(data)
    return model


def main(how: str, first: str, second: str, destination: str = "") -> None:
    if how == "predict":
        inputs = Table.read(second) if second.endswith(".csv") else np.load(second)
        np.savetxt(sys.stdout, Model.load(first).predict(inputs), delimiter=",")
    else:
        make_model(how, first, second).save(destination)


if __name__ == "__main__":
    main(*sys.argv[1:])
