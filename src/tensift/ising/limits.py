"""The sizes that the default method accepts."""

from collections.abc import Sequence
from math import comb

from tensift.errors import InputError

MOST_NODES = 5000
MOST_VALUES = 3 * 10**8  # rows × nodes; each takes about 40 bytes
FEWEST_COUNTED_ROWS = 256  # below this, the work is in visiting the candidates
TRILLION = 10**12
TRILLIONS_PER_CORE_HOUR = 150  # of a whole fit


def check_work(shapes: Sequence[tuple[int, int]], order: int, max_work: float) -> None:
    """Refuse at once what would take too long or too much memory. `shapes` are (rows, nodes)."""
    for n_rows, n_nodes in shapes:
        if n_nodes > MOST_NODES or n_rows * n_nodes > MOST_VALUES:
            raise InputError(
                f"{n_rows:,} rows of {n_nodes:,} nodes are too many: the limits are {MOST_NODES:,} "
                f"nodes and {MOST_VALUES:,} values. Use fewer columns or rows; for spikes, raise "
                "--min-active or --thin, or choose --areas."
            )
    candidates = [sum(comb(n_nodes, k) for k in range(2, order + 1)) for _, n_nodes in shapes]
    rows = [max(n_rows, FEWEST_COUNTED_ROWS) for n_rows, _ in shapes]
    work = sum(4 * n * count for n, count in zip(rows, candidates, strict=True)) / TRILLION
    if work > max_work:
        raise InputError(
            f"A scan of the {sum(candidates):,} candidates up to order {order} takes {work:,.0f} "
            f"trillion operations, and the whole fit about {work / TRILLIONS_PER_CORE_HOUR:,.1f} "
            f"core-hours. The limit is {max_work:g} trillion. Lower --order or the number of nodes "
            "or rows (for spikes: --min-active, --areas, --stimulus, --thin), or raise --max-work."
        )
