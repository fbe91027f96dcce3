"""What an analysis has to say about its result, in plain text, for the report and the terminal."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]  # formatted for reading; the report shows all of them
    note: str = ""


@dataclass
class Summary:
    headline: str  # one sentence
    findings: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # what a reader must know before publishing
    checks: list[str] = field(default_factory=list)
    finding_tables: list[Table] = field(default_factory=list)
    check_tables: list[Table] = field(default_factory=list)
    methods: str = ""  # a paragraph for a paper, with this run's numbers
    captions: dict[str, str] = field(default_factory=dict)  # by figure, added to its fixed caption

    def save(self, path: Path) -> None:
        path.write_bytes(msgspec.json.encode(self))

    @classmethod
    def joined(cls, summaries: list[Summary]) -> Summary:
        """One summary of several steps, under the headline of the first."""
        whole = cls(summaries[0].headline, methods=" ".join(part.methods for part in summaries))
        for part in summaries:
            whole.findings += part.findings
            whole.cautions += part.cautions
            whole.checks += part.checks
            whole.finding_tables += part.finding_tables
            whole.check_tables += part.check_tables
            whole.captions |= part.captions
        return whole

    @classmethod
    def load(cls, path: Path) -> Summary:
        return msgspec.json.decode(path.read_bytes(), type=cls)
