"""Compiled code runs from any install, is never stale, and reads nothing that it should not."""

import os
import shutil
import subprocess
import sys
from random import Random

import numpy as np
import pytest

import modsift
from helpers import ROOT
from modsift.core.errors import ModsiftError
from modsift.models.students.fast import Classifier

PART = "from modsift.text.compiled import part\n\n@part\ndef answer():\n    return {}\n"
CALLER = """
from modsift.text.compiled import compiled
from modsift.text.answer import answer

@compiled
def ask():
    return answer()
"""
ASK = "from modsift.text.ask import ask; print(ask(), sum(ask.stats.cache_hits.values()))"


@pytest.fixture
def install(tmp_path):
    """The library's lowest folders, with a kernel of two files, which compiles in a moment."""
    package = tmp_path / "modsift"
    for folder in ("core", "text"):
        shutil.copytree(
            ROOT / "pipeline/modsift" / folder, package / folder, ignore=lambda *_: ["__pycache__"]
        )
    (package / "__init__.py").touch()
    (package / "text/answer.py").write_text(PART.format(1))
    (package / "text/ask.py").write_text(CALLER)
    return package


def ask(install, processes=1):
    """Return the answer and the cache's hits of processes that start at once, and have no home."""
    home = str(install / "__init__.py")
    settings = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    settings |= {"PYTHONPATH": str(install.parent), "HOME": home, "XDG_CACHE_HOME": home}
    command = [sys.executable, "-B", "-c", ASK]
    started = [subprocess.Popen(command, env=settings, stdout=subprocess.PIPE) for _ in range(processes)]
    return [tuple(map(int, each.communicate()[0].split())) for each in started]


def test_processes_share_a_cache_that_a_change_to_another_file_ends(install):
    assert [answer for answer, _ in ask(install, processes=2)] == [1, 1]
    assert ask(install) == [(1, 1)]
    (install / "text/answer.py").write_text(PART.format(2))
    assert ask(install) == [(2, 0)]


def test_an_install_with_nowhere_to_write_compiles_in_memory(install):
    (install / "text/__pycache__").touch()  # Not even root can make a folder where a file is.
    assert ask(install) == [(1, 0)]
    assert not list(install.rglob("*.nb?"))


def test_settings_do_not_load_numba():
    code = "import sys, modsift.cli, modsift.models.students.fast; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("name", ["words", "affixes", "pairs", "weights", "bias", "buckets"])
def test_weights_of_the_wrong_size_are_refused(name):
    model = modsift.load(ROOT / "tests/stored/format-5/fast")
    arrays = dict(model.classifier.arrays)
    arrays[name] = arrays[name] - (1 << 19) if name == "buckets" else arrays[name][:-1]
    with pytest.raises(ModsiftError, match="do not fit"):
        Classifier(model.manifest.space, model.lexicon, arrays, 4)


def test_texts_beyond_a_threads_own_arrays_score_as_others_do():
    classifier = modsift.load(ROOT / "tests/stored/format-5/fast").classifier
    texts = Random(0).choices(
        ["what a f00l", "really idiot clown", "日本", "a new photo of Foolow"], k=30_000
    )
    few = list(dict.fromkeys(texts))
    expected = classifier.predict_proba(few)[[few.index(text) for text in texts]]
    np.testing.assert_array_equal(classifier.predict_proba(texts), expected)
