"""Draws the ratios of large inputs from ingot-bench's JSON files: chart.py OUT.svg CPU.json [CUDA.json]"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt


def ratios(path: str) -> dict[str, float]:
    rows = json.loads(Path(path).read_text())["rows"]
    return {
        row["name"] + (" *" if row["group"] == "untuned" else ""): row["ratios"]["ingot"]
        for row in rows
        if (row["size"], row["index"]) == ("large", "uint") and "ingot" in row["ratios"]
    }


def main(output: str, *files: str) -> None:
    devices = [ratios(path) for path in files]
    names = sorted(set(devices[0]).intersection(*devices), key=devices[0].__getitem__)
    plt.rcParams.update({"svg.fonttype": "none", "font.size": 9})
    figure, panels = plt.subplots(
        1, len(devices), sharey=True, squeeze=False, figsize=(9, 10), layout="constrained"
    )
    titles = ["CPU: against the better of PoCL and Intel", "H100: against nvcc"]
    for panel, title, measured in zip(panels[0], titles, devices, strict=False):
        values = [measured[name] for name in names]
        colours = ["#2a7ab0" if value >= 1 else "#d9822b" for value in values]
        bars = panel.barh(names, [value - 1 for value in values], left=1, color=colours)
        panel.bar_label(bars, [f"{value:.2f}x" for value in values], padding=3)
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set(title=title, xscale="log", xlim=(min(values) / 2, max(values) * 2))
        panel.xaxis.set_visible(False)
        panel.margins(y=0.01)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
