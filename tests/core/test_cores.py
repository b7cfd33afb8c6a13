"""A process that may use only a part of the machine keeps to it."""

import json
import os
import subprocess
import sys

import pytest

from helpers import ROOT

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="It needs a core to keep off.")


def printed_by(code, **variables):
    own = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    return json.loads(subprocess.check_output([sys.executable, "-c", code], env=own | variables))


def test_no_thread_of_a_model_leaves_the_allowed_cores():
    code = f"""
import os
os.sched_setaffinity(0, [first := min(os.sched_getaffinity(0))])
import modsift
model = modsift.load("{ROOT}/tests/stored/format-5/lstm")
model.predict(["hello there"])
allowed = [os.sched_getaffinity(int(thread)) for thread in os.listdir("/proc/self/task")]
print(sorted({{core - first for cores in allowed for core in cores}}))
"""
    assert printed_by(code) == [0]


@pytest.mark.parametrize(("given", "expected"), [({}, 1), ({"OMP_NUM_THREADS": "2"}, 2)])
def test_threads_keep_to_a_containers_quota_unless_the_user_has_chosen(given, expected):
    code = """
import numpy, threadpoolctl
from joblib.externals.loky.backend import context
context._cpu_count_cgroup = lambda _: 1
from modsift.core.cores import keep_to_quota, threads
keep_to_quota()
print([threads(), *{each["num_threads"] for each in threadpoolctl.threadpool_info()}])
"""
    assert printed_by(code, **given) == [expected, expected]


def test_training_from_python_keeps_torch_to_a_containers_quota():
    code = f"""
import contextlib, sys, torch, modsift
from joblib.externals.loky.backend import context
context._cpu_count_cgroup = lambda _: 1
with contextlib.redirect_stdout(sys.stderr):
    modsift.train("{ROOT}/data/sample/comments.csv", model="lstm", settings={{"epochs": 1}})
print(torch.get_num_threads())
"""
    assert printed_by(code) == 1
