"""How fast the Python module reads a recording. As a script, it reads the one that is named."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path


def accesses_per_second(xtrace: Path, command: list[str], folder: Path, repeats: int) -> float:
    """Records the command, and reads that with the libxtrace that was built with `xtrace`."""
    recording = folder / "read.xtr"
    record = [str(xtrace), "-q", f"--trace=xtr:{recording}", *command]
    subprocess.run(record, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    environment = os.environ | {
        "PYTHONPATH": str(Path(__file__).resolve().parents[2] / "src/python"),
        "LD_LIBRARY_PATH": str(xtrace.parent / "src/library"),
    }
    read = [sys.executable, "-B", __file__, str(recording)]
    rates = [float(subprocess.check_output(read, env=environment)) for _ in range(repeats)]
    recording.unlink()
    return statistics.median(rates)


def render(rates: dict[str, float]) -> str:
    rows = "".join(f"| {name} | {rate / 1e6:.0f} |\n" for name, rate in rates.items())
    title = "Millions of accesses that Python reads in a second of CPU time:"
    return f"{title}\n\n| workload | accesses |\n| --- | ---: |\n{rows}"


def _read(path: str) -> float:
    import xtrace

    began = time.process_time()
    with xtrace.Reader(path, xtrace.ACCESSES) as reader:
        accesses = sum(len(batch) for batch in reader)
    return accesses / (time.process_time() - began)


if __name__ == "__main__":
    print(_read(sys.argv[1]))
