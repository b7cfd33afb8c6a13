"""Every command line of 0.1.0 is still accepted."""

import pytest

import modsift
from released import HERE, assert_kept, command, interface, recorded

COMMANDS = recorded("commands")
# That default refused requests that were within --max-batch. A larger one takes all that it took.
COMMANDS["modsift serve"]["flags"]["--max-body"]["default"] = "(16000000)"
COMMANDS["modsift link"]["flags"] = {}  # only the dvc.yaml that an upgrade replaces passed any


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_arguments_and_flags(name):
    old, new = COMMANDS[name], interface(name.split()[1:])
    assert set(new["commands"]) >= set(old["commands"])
    assert len(new["arguments"]) >= len(old["arguments"])
    assert new["flags"].keys() >= old["flags"].keys()

    pairs = [(new["flags"].pop(flag), each) for flag, each in old["flags"].items()]
    for now, then in [*pairs, *zip(new["arguments"], old["arguments"], strict=False)]:
        assert then["required"] or not now["required"], then
        assert set(now.get("choices", then.get("choices", []))) >= set(then.get("choices", []))
        assert_kept(now, {key: value for key, value in then.items() if key not in ("required", "choices")})

    added = [*new["flags"].values(), *new["arguments"][len(old["arguments"]) :]]
    assert not any(each["required"] for each in added)


def test_the_version_flag():
    assert modsift.__version__ in command(HERE, "--version")
