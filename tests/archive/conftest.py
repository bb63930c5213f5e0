from contextlib import closing

import pytest

from streamproc.archive.archive import Archive


@pytest.fixture
def archive(tmp_path):
    with closing(Archive(tmp_path)) as opened:
        yield opened
