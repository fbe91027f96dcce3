import os
import shutil
import sys

import h5py
import pytest
from running import run, tensift

from tensift import read_contacts, read_spikes

FILES = {
    "demo_hic/simulated/contacts.scool": read_contacts,
    "demo_spikes/simulated/session.nwb": read_spikes,
}


@pytest.mark.parametrize("mode", ["r", "r+"])
@pytest.mark.parametrize("name", FILES)
def test_a_file_that_this_process_has_open_is_read(demo, tmp_path, name, mode):
    path = shutil.copy(demo / "results" / name, tmp_path)
    with h5py.File(path, mode):
        assert repr(FILES[name](path)) == repr(FILES[name](demo / "results" / name))


@pytest.mark.system
def test_everything_works_where_file_locks_are_refused(demo, tmp_path):
    (tmp_path / "shim.c").write_text("#include <errno.h>\nint flock() {errno = 37; return -1;}")
    run("gcc", "-shared", "-fPIC", "-o", "shim.so", "shim.c", cwd=tmp_path)
    options = {"env": os.environ | {"LD_PRELOAD": str(tmp_path / "shim.so")}, "cwd": tmp_path}
    cells, session = (str(demo / "results" / name) for name in FILES)
    plain = run(sys.executable, "-c", f"import h5py; h5py.File({cells!r})", check=False, **options)
    assert "errno = 37" in plain.stderr
    program = f"import tensift as t; t.read_contacts({cells!r}).save('c'); t.Contacts.load('c')"
    run(sys.executable, "-c", f"{program}; t.read_spikes({session!r})", **options)
    tensift("hic", cells, "--pool", "--out", "out", **options)
