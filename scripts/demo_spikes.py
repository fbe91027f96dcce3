"""Simulate a small session in the Allen layout, with planted hyperedges."""

from pathlib import Path

from tensift.spikes.demo import simulate_session


def main(session: Path, truth: Path) -> None:
    simulate_session(session, truth)
