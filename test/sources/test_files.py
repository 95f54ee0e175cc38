import errno
import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from turnsight import Error
from turnsight.sources.files import write_atomically


@pytest.mark.parametrize("has_links", [True, False])
def test_one_of_two_writers_gets_a_new_path(tmp_path, monkeypatch, has_links):
    def no_link(*_, **__):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    both_have_written = Barrier(2)
    monkeypatch.setattr(os, "fsync", lambda _: both_have_written.wait(30))
    if not has_links:
        monkeypatch.setattr(os, "link", no_link)
    with ThreadPoolExecutor(2) as pool:
        writes = {text: pool.submit(write_atomically, tmp_path / "a", text, False) for text in (b"one", b"two")}
    assert writes.pop((tmp_path / "a").read_bytes()).exception() is None
    with pytest.raises(Error, match="a: The file exists already"):
        writes.popitem()[1].result()
    assert list(tmp_path.iterdir()) == [tmp_path / "a"]
