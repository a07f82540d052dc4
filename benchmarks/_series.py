"""The real series that the studies use, each with its declared range and mixing rate."""

import argparse
import warnings
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sklearn_stability import IncompleteWindowWarning, make_lagged
from sklearn_stability.mixing import MDependent

LAGS = 4


@dataclass(frozen=True)
class Source:
    file: str
    column: str
    #: The declared range is 0 to this. The bike counts have none, so theirs is a round number.
    ceiling: float
    #: Values further apart than this many steps are declared independent.
    memory: int = 24
    station: str = ""


SOURCES = {
    "kp": Source("kp_3hourly.csv.gz", "kp", 9, memory=216),
    **{
        f"{name.lower()}_humidity": Source(
            "nyc_humidity_hourly_3stations.csv", "humid", 100, station=name
        )
        for name in ("JFK", "EWR", "LGA")
    },
    "wind": Source("kelmarsh_wind_hourly.csv", "capacity_factor", 1),
    "bike_humidity": Source("bike_hourly.csv", "hum", 1),
    "bike_counts": Source("bike_hourly.csv", "cnt", 1000),
    "traffic": Source("metro_traffic_hourly.csv", "traffic_volume", 8000),
}


def parser(description):
    """Return an argument parser that takes the folder of the series."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--data", type=Path, required=True, help="folder with the CSV files")
    return arguments


def load_series(folder, name):
    """Return a series on its clock, scaled to [0, 1] by its declared range and clipped to it."""
    source = SOURCES[name]
    table = pd.read_csv(folder / source.file, parse_dates=["time"], index_col="time")
    if source.station:
        table = table[table["origin"] == source.station]
    series = table[source.column].dropna()
    return (series[~series.index.duplicated()] / source.ceiling).clip(0, 1)


def load_rows(folder, name, step=None):
    """Return X, y and the declared rate of the rows. Lags go by the clock unless step="rows"."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", IncompleteWindowWarning)
        X, y = make_lagged(load_series(folder, name), LAGS, step=step)
    return X, y, MDependent(SOURCES[name].memory).windowed(LAGS)
