"""Rasters and peri-stimulus time histograms (PSTHs): a look at the spikes behind each fit."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tensift.containers.samples import Samples
from tensift.containers.spikes import Recording
from tensift.figures import panels, style
from tensift.spikes.areas import UNKNOWN, in_order

MOST_TRIALS = 300  # spread over the recording
MOST_SPIKES = 6000  # in a raster
MOST_AREAS = 7
BINS = 25


def rasters_figure(recording: Recording, all_samples: Sequence[Samples]) -> Figure:
    """For each stimulus: the busiest unit's spikes in each trial, and each area's mean rate."""
    shown = [
        (samples, samples.window) for samples in all_samples if samples.window and samples.nodes
    ]
    if not shown:
        return panels.message_figure("No stimulus has units to show.")
    areas = np.array([area or UNKNOWN for area in recording.areas])
    largest = sorted(in_order(areas.tolist()), key=lambda area: -(areas == area).sum())
    colours = dict(zip(in_order(largest[:MOST_AREAS]), style.PALETTE, strict=False))
    figure, all_axes = panels.grid(2 * len(shown), 2, (2.7, 1.3), foot=0.3)
    number_of = {name: unit for unit, name in enumerate(recording.units)}
    for (samples, window), raster, psth in zip(shown, all_axes[::2], all_axes[1::2], strict=True):
        units = np.array([number_of[name] for name in samples.nodes])
        onsets = _onsets(recording, samples.name)
        spikes = [_aligned(recording.spikes_of(unit), onsets, window) for unit in units]
        busiest = int(np.argmax([len(times) for times, _ in spikes]))
        _draw_raster(raster, *spikes[busiest], len(onsets))
        edges = _bin_edges(window, recording.time_resolution)
        for area, colour in colours.items():
            if own := [spikes[place][0] for place in np.flatnonzero(areas[units] == area)]:
                counts = np.histogram(np.concatenate(own), edges)[0]
                rates = counts / (len(own) * len(onsets) * np.diff(edges))
                psth.plot((edges[1:] + edges[:-1]) / 2, rates, color=colour, lw=1, label=area)
        psth.set(ylim=(0, None), ylabel="Spikes / s")
        name = panels.short(samples.name, 24)
        panels.set_title(raster, f"{name}: unit {panels.short(samples.nodes[busiest], 12)}")
        panels.set_title(psth, f"{name}: mean of units")
        for axes in (raster, psth):
            since = "the block's start" if recording.time_blocks else "onset"
            axes.set(xlim=window, xlabel=f"Time from {since} (s)")
            axes.locator_params(nbins=3)
    if any(recording.areas):
        lines = {str(line.get_label()): line for axes in all_axes[1::2] for line in axes.lines}
        names = in_order(lines)
        labels = [panels.short(name, 10) for name in names]
        figure.legend([lines[n] for n in names], labels, loc="lower center", ncols=7, fontsize=8)
    return figure


def _onsets(recording: Recording, stimulus: str) -> np.ndarray:
    onsets = recording.presentations.start[recording.presentations.stimulus == stimulus]
    return onsets[np.linspace(0, len(onsets) - 1, min(len(onsets), MOST_TRIALS)).astype(int)]


def _aligned(
    train: np.ndarray, onsets: np.ndarray, window: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """The time from onset, and the trial, of each spike in the window."""
    first, last = (np.searchsorted(train, onsets + edge) for edge in window)
    trials = np.repeat(np.arange(len(onsets)), last - first)
    within = np.arange(len(trials)) - np.searchsorted(trials, trials)
    return train[first[trials] + within] - onsets[trials], trials


def _draw_raster(axes: Axes, times: np.ndarray, trials: np.ndarray, n_trials: int) -> None:
    every = len(times) // MOST_SPIKES + 1
    drawn = trials % every == 0
    axes.plot(times[drawn], trials[drawn] // every + 1, "k.", ms=1.2, mew=0)
    axes.set(ylim=(-(-n_trials // every) + 1, 0), ylabel="Trials shown")


def _bin_edges(window: tuple[float, float], resolution: float) -> np.ndarray:
    """Bins of binned input must be whole multiples of its own, or the PSTH would ripple."""
    width = (window[1] - window[0]) / BINS
    if resolution:
        width = resolution * max(1, round(width / resolution))
    return np.arange(window[0], window[1] + width / 100, width)
