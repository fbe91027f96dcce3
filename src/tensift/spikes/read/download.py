"""Downloads an Allen session into a folder with the layout of allensdk's cache."""

import fcntl
import re
from pathlib import Path
from typing import BinaryIO

import requests

from tensift.errors import InputError
from tensift.progress import track
from tensift.spikes.read.inputs import cached_session

SESSION_URL = (
    "https://allen-brain-observatory.s3.us-west-2.amazonaws.com/visual-coding-neuropixels/"
    "ecephys-cache/session_{id}/session_{id}.nwb"
)
CHUNK_BYTES = 2**20
TIMEOUT_S = 60.0  # without any byte arriving
ATTEMPTS = 3  # in a row that bring nothing new
HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def fetch_session(session: int, cache: str | Path | None = None) -> Path:
    """The session's file, downloaded first if the cache lacks it."""
    path = cached_session(session, cache)
    if not path.exists():
        download(SESSION_URL.format(id=session), path)
    return path


def download(url: str, path: Path, timeout_s: float = TIMEOUT_S) -> None:
    """Fetch an NWB file by way of `<path>.part`, which a later call resumes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.part")
    with partial.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # two data sets may ask for one session at once
        if path.exists():
            return
        _complete(url, file, timeout_s)
        file.seek(0)
        if file.read(len(HDF5_SIGNATURE)) != HDF5_SIGNATURE:
            partial.unlink()
            raise InputError(f"What {url} sent is not an NWB file. Is a proxy in the way?")
        partial.replace(path)


def _complete(url: str, file: BinaryIO, timeout_s: float) -> None:
    failures, furthest = 0, file.seek(0, 2)
    while True:
        try:
            _append_rest(url, file, timeout_s)
            return
        except requests.RequestException as error:
            failures = 0 if file.tell() > furthest else failures + 1
            furthest = max(furthest, file.tell())
            if failures == ATTEMPTS:
                raise InputError(
                    f"The download of {url} stopped after {file.tell():,} bytes ({error}). Run the "
                    "same command again: it resumes."
                ) from None


def _append_rest(url: str, file: BinaryIO, timeout_s: float) -> None:
    held = file.seek(0, 2)
    headers = {"Range": f"bytes={held}-", "Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=timeout_s) as response:
        if response.status_code in (403, 404):  # S3 answers 403 for a key that is not there
            raise InputError(f"There is no file at {url}. Check the session's id.")
        size = _full_size(response)
        if response.status_code == 416:  # nothing lies beyond what is held
            if held == size:
                return
            _empty(file)
        response.raise_for_status()
        if size is None:
            raise InputError(f"{url} does not state its size, so its download cannot be checked.")
        if response.status_code != 206:  # the server starts over
            _empty(file)
        chunks = -((file.tell() - size) // CHUNK_BYTES)
        for chunk in track(response.iter_content(CHUNK_BYTES), "Downloading (MiB)", chunks):
            file.write(chunk)
    if file.tell() != size:
        raise requests.ConnectionError(f"it should have {size:,}")


def _full_size(response: requests.Response) -> int | None:
    header = "Content-Length" if response.status_code == 200 else "Content-Range"
    size = re.search(r"(^|/)([0-9]+)$", response.headers.get(header, ""))
    return int(size[2]) if size else None


def _empty(file: BinaryIO) -> None:
    file.truncate(file.seek(0))
