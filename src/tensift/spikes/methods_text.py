"""How spikes became rows, as sentences of the methods paragraph."""

from tensift.containers.spikes import Recording
from tensift.spikes.settings import PreprocessSettings


def row_methods(recording: Recording, settings: PreprocessSettings) -> list[str]:
    settings = settings.for_counts_in(recording.time_resolution)
    is_paper = settings.method == "paper"
    areas = f" of {', '.join(settings.areas)}" if settings.areas else ""
    if settings.least_active is None:
        enough = f"at {settings.min_rate:g} Hz or more during a stimulus"
    else:
        enough = f"in at least {100 * settings.least_active:g}% of a stimulus's bins"
    sentences = [
        f"Spikes were counted in bins of {1000 * settings.bin:g} ms, and units{areas} that spiked "
        f"{enough} were kept."
    ]
    if recording.time_blocks:
        length = (recording.presentations.stop - recording.presentations.start).max()
        sentences.insert(0, f"Blocks of {length:g} s, locked to no event, served as presentations.")
    if not is_paper and settings.shared_spikes <= 1:
        sentences.append(
            f"A unit that shared at least {100 * settings.shared_spikes:g}% of its spikes with a "
            "more active one was left out as a fault of spike sorting."
        )
    if settings.sample == "presentation":
        sentences.append("Each row was one presentation, at one fixed bin.")
    if settings.codes_spikes:
        sentences.append("A unit was coded +1 in a bin that held a spike, and −1 otherwise.")
    else:
        flat = (
            "; rows in which any unit's rate was flat were dropped"
            if is_paper
            else " or stayed flat"
        )
        sentences.append(
            "Counts were smoothed with a Gaussian of standard deviation "
            f"{1000 * settings.smoothing:g} ms, and a unit was coded +1 where its rate rose from "
            f"one {settings.sample} to the next and −1 where it fell{flat}."
        )
    return sentences
