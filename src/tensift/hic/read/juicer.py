"""Reads a .hic file, as one cell."""

import atexit
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import numpy as np

from tensift.containers.bins import Bins
from tensift.containers.contacts import Cell
from tensift.containers.pixels import Pixels
from tensift.errors import InputError
from tensift.hic.read.genome import Genome, choose_width
from tensift.hic.read.inputs import InputFile
from tensift.hic.read.source import Target, whole_counts
from tensift.hic.settings import ReadSettings

# hictkpy 1.4 starts a logger that keeps a core busy, and only its exit hook can stop that.
with mock.patch("atexit.register", wraps=atexit.register) as _registered:
    import hictkpy
for _hook in (call.args[0] for call in _registered.call_args_list):
    if type(_hook).__module__ == "nanobind":
        _hook()


class JuicerSource:
    def __init__(self, file: InputFile, settings: ReadSettings) -> None:
        self.file, self.notes = file, list[str]()
        self.dropped: Counter[str] = Counter()
        self.names: list[str | None] = [file.cell_name()]
        with self._reading():
            widths = np.asarray(hictkpy.MultiResFile(file.path).resolutions()).tolist()
            width, self._resolution = choose_width(widths, settings.resolution, file.path)
            level = hictkpy.File(file.path, width)
            assembly = level.attributes()["assembly"].replace("unknown", "")
            self._bins = replace(Bins.fixed(level.chromosomes(), width), assembly=assembly)

    def keep(self, cells: slice) -> None:
        self.names = self.names[cells]

    def genomes(self) -> list[Genome]:
        genome = Genome.of_file(str(self.file.path), self._bins)
        return [replace(genome, resolution=self._resolution or genome.resolution)]

    def read(self, target: Target) -> Iterator[Cell]:
        owner = str(self.file.path)
        with self._reading():
            table = hictkpy.File(owner, self._bins.resolution).fetch(count_type="float").to_arrow()
        bin1, bin2 = (table[name].to_numpy().astype("int32") for name in ("bin1_id", "bin2_id"))
        pixels = Pixels(bin1, bin2, whole_counts(table["count"].to_numpy(), owner))
        kept = target.moved(pixels, self._bins, owner, self.dropped)
        yield Cell(self.file.cell_name(), kept.tidy(), pixels.total())

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise InputError(
                f"{self.file.path} cannot be read as a .hic file of version 6 to 9 ({error}). "
                "Check that it is one, and whole."
            ) from None
