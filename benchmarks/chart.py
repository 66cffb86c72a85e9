"""``python -m benchmarks.chart`` draws docs/performance.svg from the table in docs/performance.md."""

import re

from matplotlib import pyplot

from .support import ROOT

# The rows whose peer is another library, and whether a higher figure is the better one.
SHOWN = {
    "500 jobs at 50 a second: an unlimited job waits": False,
    "500 jobs at 50 a second: deliveries a job": False,
    "10,000 members gathered on Celery": True,
    "2,000 members gathered on RQ": True,
    "coalesced items, sent in a batch": True,
    "enter() on Redis": True,
    "enter() on SQLite, limit 100": True,
    "enter() on SQLite, limit 100,000": True,
    "limited jobs sent in a batch: rate": True,
    "limited jobs sent by delay(): CPU a job": False,
    "a workflow of 200 steps in a row": True,
    "defer() with no delay: sends": True,
    "plain Python on SQLite: enqueue": True,
    "plain Python on SQLite: drain": True,
    "plain Python on SQLite: an idle worker starts a job": False,
}


def main() -> None:
    table = re.findall(
        r"^\| (.+?) \| .+? \| (.+): .+? \| ([\d.,]+) \|", (ROOT / "docs/performance.md").read_text(), re.M
    )
    rows = {work: (peer, float(ratio.replace(",", ""))) for work, peer, ratio in table}
    shown = [(work, higher) for work, higher in SHOWN.items() if work in rows]
    gains = {f"{work} ({rows[work][0]})": rows[work][1] ** (1 if higher else -1) for work, higher in shown}
    labels, values = zip(*sorted(gains.items(), key=lambda pair: pair[1]), strict=True)

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "later", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(9, 4), layout="constrained")
    colours = ["#2a7f62" if value >= 1 else "#b5532a" for value in values]
    bars = axes.barh(labels, [value - 1 for value in values], left=1, color=colours)
    axes.bar_label(bars, [f"{value:.2g}" if value < 10 else f"{value:.0f}" for value in values], padding=3)
    axes.set(xscale="log", xlim=(0.15, 400), xlabel="times as good as the peer")
    axes.set_xticks([0.25, 1, 4, 16, 64], ["1/4", "1", "4", "16", "64"])
    axes.minorticks_off()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs/performance.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
