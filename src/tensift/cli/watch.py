"""Run Snakemake out of sight, and show stages, progress and failures from the jobs' logs."""

import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tensift.errors import InputError
from tensift.progress import ADVANCED, FAILED, FINISHED, STARTED
from tensift.runs import slurm
from tensift.runs.layout import LOGS

QUEUE_CHECK_S = 5
SHOWN_LINES = 8
_ERROR = re.compile(r"\w+(Error|Exception)\b")
_UP_TO_DATE = "Nothing to be done"


@dataclass
class Stage:
    label: str
    first_seen: float
    last_line: str = ""

    @property
    def finished(self) -> bool:
        return self.last_line == FINISHED

    def describe(self) -> str:
        if not self.last_line.startswith(ADVANCED):
            return self.label
        fraction, _, doing = self.last_line.removeprefix(ADVANCED).partition(" ")
        done, total = map(int, fraction.split("/"))
        return f"{self.label} [{'#' * (10 * done // max(total, done)):-<10}] {fraction} {doing}"


class Watcher:
    """Follows the logs that change during a run. On a cluster, they are all there is to see."""

    def __init__(self, folders: dict[str, Path]) -> None:
        self.folders = folders
        self.stages: dict[Path, Stage] = {}
        self.changed_at = {log: changed for _, log, changed in self._logs()}

    def _logs(self) -> list[tuple[str, Path, int]]:
        found = []
        for name, folder in self.folders.items():
            for log in (folder / LOGS).glob("*.log"):
                try:
                    found.append((name, log, log.stat().st_mtime_ns))
                except FileNotFoundError:
                    continue  # Snakemake removes a log just before its job starts
        return found

    def look(self) -> None:
        for name, log, changed in self._logs():
            if self.changed_at.get(log) != changed:
                self.changed_at[log] = changed
                self._read(log, f"{name}: " if len(self.folders) > 1 else "")
        running = [stage.describe() for stage in self.stages.values() if not stage.finished]
        self.show_live("; ".join(running))

    def _read(self, log: Path, prefix: str) -> None:
        try:
            lines = log.read_text(errors="replace").splitlines()
        except FileNotFoundError:
            return
        labels = [line.removeprefix(STARTED) for line in lines if line.startswith(STARTED)]
        if not lines or (log in self.stages and self.stages[log].finished):
            return
        stage = self.stages.setdefault(log, Stage("", time.monotonic()))
        stage.label = prefix + (labels[0] if labels else log.stem)
        causes = [i for i, line in enumerate(lines) if line.startswith(FAILED)]
        stage.last_line = "\n".join(lines[causes[0] :]) if causes else lines[-1]
        if FINISHED in lines:
            stage.last_line = FINISHED
            self.show_live("")
            print(f"{stage.label:<50} {time.monotonic() - stage.first_seen:6.1f} s", flush=True)

    def show_live(self, text: str) -> None:
        if sys.stdout.isatty():
            print(f"\r\x1b[K{text[: shutil.get_terminal_size().columns - 1]}", end="", flush=True)

    def cause_of_failure(self, snakemake_log: str) -> str:
        unfinished = [stage for stage in self.stages.values() if not stage.finished]
        lines = [stage.last_line for stage in unfinished] + snakemake_log.splitlines()
        causes = dict.fromkeys(line for line in lines if line.startswith(FAILED))
        if causes:
            return "\n".join(causes).removeprefix(FAILED)
        if refusal := slurm.refusal(snakemake_log):
            return refusal
        if unfinished:
            last = unfinished[0].last_line
            said = "" if last.startswith((STARTED, ADVANCED)) else f" It last said: {last}"
            return (
                f"'{unfinished[0].label}' was stopped before it finished, which most often means "
                f"too little memory, time or disk space. The same command resumes the run.{said}"
            )
        # Its first error is the cause. The last lines tell only of the cleaning up.
        lines = snakemake_log.strip().splitlines()
        first = next((n for n, line in enumerate(lines) if _ERROR.match(line)), -SHOWN_LINES)
        return "Snakemake stopped:\n" + "\n".join(lines[first:][:SHOWN_LINES])


def run_calmly(command: list[str], folders: dict[str, Path], *, verbose: bool) -> bool:
    """Run Snakemake, and return whether it made the results or found them up to date."""
    watcher = Watcher(folders)
    hopeless, log, asked = None, "", time.monotonic()
    with (
        tempfile.NamedTemporaryFile("a") as captured,
        Path(captured.name).open(errors="replace") as said,
    ):

        def look() -> str:
            watcher.look()
            news = said.read()
            if verbose:
                sys.stderr.write(news)
            return news

        process = subprocess.Popen(command, stderr=captured)
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        try:
            while not _has_ended(process):
                log += look()
                if time.monotonic() > asked + QUEUE_CHECK_S:
                    asked = time.monotonic()
                    if hopeless := hopeless or slurm.hopeless_job(log):
                        # A run in the background ignores SIGINT. This ends it with its last job.
                        process.terminate()
                        slurm.cancel_jobs(log)
            log += look()
        finally:
            process.wait()  # after Ctrl-C, Snakemake still has jobs to stop
            watcher.show_live("")
    if process.returncode or hopeless:
        raise InputError(hopeless or watcher.cause_of_failure(log))
    if watcher.stages:
        return True
    if _UP_TO_DATE in log:
        print("Everything is up to date.")
        return True
    if not verbose:
        sys.stderr.write(log)  # the answer to an option such as --dry-run
    return False


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(timeout=0.05)
    except subprocess.TimeoutExpired:
        return False
    return True
