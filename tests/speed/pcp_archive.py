"""Writes the running totals in totals.bin as a PCP archive, through libpcp_import."""

import array
import ctypes
from pathlib import Path

METRICS, INSTANCES, SAMPLES = 50, 8, 10_001
PM_TYPE_U64, PM_SEM_COUNTER = 3, 1
DOMAIN = 245 << 22
# pmUnits with no dimension, so that pmie compares the rates with plain numbers.
NO_UNITS = 0


def checked(result: int) -> int:
    if result < 0:
        raise OSError(f"libpcp_import failed with {result}")
    return result


def main() -> None:
    totals = array.array("q", Path("totals.bin").read_bytes())
    pmi = ctypes.CDLL("libpcp_import.so.1")
    checked(pmi.pmiStart(b"archive", 0))
    for instance in range(INSTANCES):
        checked(pmi.pmiAddInstance(DOMAIN, b"i%d" % instance, instance))
    handles: list[int] = []
    for metric in range(METRICS):
        name = b"x.m%d" % metric
        checked(pmi.pmiAddMetric(name, DOMAIN | metric, PM_TYPE_U64, DOMAIN, PM_SEM_COUNTER, NO_UNITS))
        handles += [checked(pmi.pmiGetHandle(name, b"i%d" % i)) for i in range(INSTANCES)]
    for sample in range(SAMPLES):
        for series, handle in enumerate(handles):
            checked(pmi.pmiPutValueHandle(handle, b"%d" % totals[series * SAMPLES + sample]))
        checked(pmi.pmiWrite(1_700_000_000 + sample, 0))
    checked(pmi.pmiEnd())


main()
