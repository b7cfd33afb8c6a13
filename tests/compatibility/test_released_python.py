"""`import modsift`, and the models that it loads."""

import pytest

import modsift
from released import (
    MODELS,
    TEXTS,
    WORKSPACE,
    assert_callable_as,
    assert_kept,
    load,
    recorded,
    results,
)

PYTHON = recorded("python")
del PYTHON["members"]["fit"]  # no page showed it, and its arguments were no public types


@pytest.fixture(scope="module")
def linear(shared_released_workspace):
    return load(shared_released_workspace, MODELS[0])


@pytest.mark.parametrize("name", PYTHON["exports"])
def test_the_package_keeps_an_export(name):
    assert name in modsift.__all__
    assert_callable_as(getattr(modsift, name), PYTHON["exports"][name])


@pytest.mark.parametrize("name", PYTHON["members"])
def test_a_model_keeps_a_member(linear, name):
    assert_callable_as(getattr(linear, name), PYTHON["members"][name])


def assert_attributes(value, expected, where):
    """Each field of the recorded manifest is an attribute, or a key where it was one, at every depth."""
    if isinstance(expected, dict) and not isinstance(value, dict):
        for name, each in expected.items():
            assert_attributes(getattr(value, name), each, f"{where}.{name}")
    elif isinstance(expected, list):
        for place, pair in enumerate(zip(value, expected, strict=True)):
            assert_attributes(*pair, f"{where}[{place}]")
    else:
        assert_kept(value, expected, where=where)


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_gives_the_recorded_results(shared_released_workspace, name):
    model = load(shared_released_workspace, name)
    assert_kept(results(model), PYTHON["results"][name])
    assert_attributes(model.manifest, PYTHON["manifests"][name], "manifest")
    if "@" not in name:
        assert model.card == (WORKSPACE / name / "MODEL_CARD.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [name for name in MODELS if "@" not in name])
def test_a_stored_model_survives_export_save_and_load(shared_released_workspace, tmp_path, name):
    model = load(shared_released_workspace, name)
    (model if model.is_policy else model.exported()).save(tmp_path / "copy")
    for copy in (type(model).load(tmp_path / "copy"), modsift.load(str(tmp_path / "copy"))):
        assert_kept(results(copy), PYTHON["results"][name])
        assert copy.card == model.card


def test_a_reference_is_found_by_the_workspace_or_by_the_variable(
    shared_released_workspace, tmp_path, monkeypatch
):
    expected = PYTHON["results"]["forum@live"]
    monkeypatch.delenv("MODSIFT_REGISTRY", raising=False)
    monkeypatch.chdir(shared_released_workspace)
    assert_kept(results(modsift.load("forum@live")), expected)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MODSIFT_REGISTRY", str(shared_released_workspace / "registry"))
    assert_kept(results(modsift.load("forum@2")), expected)


def test_texts_may_be_any_iterable(linear):
    assert linear.predict(iter(TEXTS)) == PYTHON["results"][MODELS[0]]["predict"]
    assert linear.predict_proba([]).shape == (0, 2)


def test_mistakes_raise_the_same_types(linear, shared_released_workspace):
    with pytest.raises(TypeError):
        linear.predict("one string")
    with pytest.raises(modsift.ModsiftError):
        linear.match(TEXTS)
    for name in ("rules", "forum@9"):
        with pytest.raises(modsift.ModsiftError):
            load(shared_released_workspace, name)
