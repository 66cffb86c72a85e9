"""``python -m benchmarks [NAME ...]`` prints a Markdown table of each figure beside its peer's."""

import argparse
import importlib
import multiprocessing
from pathlib import Path

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def report(name: str) -> None:
    for row in importlib.import_module(f"benchmarks.bench_{name}").run():
        ours, theirs = f"{_figure(row.ours)} {row.unit}", f"{row.peer}: {_figure(row.theirs)}"
        ratio = f"{row.ratio:.3f}" if abs(row.ratio - 1) < 0.1 else _figure(row.ratio)
        print(f"| {row.work} | {ours} | {theirs} | {ratio} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; all by default")
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")
    print("| work | ours | peer | ratio |\n|---|---|---|---|", flush=True)
    failed = False
    for name in names:  # each in a process of its own, so that none inherits another's settings or memory
        process = multiprocessing.get_context("fork").Process(target=report, args=(name,))
        process.start()
        process.join()
        failed |= process.exitcode != 0
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
