import errno
import os

import pytest

from modsift.core.errors import message_of
from modsift.core.files import atomic, write_folder


@pytest.mark.parametrize("writer", [atomic, lambda path: write_folder(path, ["model"], "model")])
def test_a_full_disk_names_the_output_and_keeps_what_was_there(tmp_path, writer):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(OSError, match="No space") as error, writer(tmp_path):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert message_of(error.value).startswith(f"{tmp_path}: No space left on device. Free")
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]
