"""The parsers, against the libraries that write their formats."""

import io
import json
from unittest.mock import patch
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modsift import ModsiftError
from modsift.data.formats.chats import join_parts
from modsift.data.formats.labelling import FASTTEXT
from modsift.data.readers import jsonfile, xmlfile
from modsift.data.readers.jsonfile import JsonStream
from modsift.data.readers.sheet import Entry
from modsift.data.readers.xmlfile import XmlFile
from modsift.data.rows import is_placeholder

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=4),
)
WORDS = st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="_,>"), min_size=1)


def stepped(stream):
    match stream.peek():
        case "[":
            return [stepped(stream) for _ in stream.items()]
        case "{":
            return {key: stepped(stream) for key in stream.keys()}  # noqa: SIM118 (no mapping)
    return stream.value()


@given(VALUES, st.integers(1, 40), st.sampled_from([None, 1]), st.sampled_from([stepped, JsonStream.value]))
def test_json_is_the_same_in_blocks_of_any_size(value, block, indent, read):
    text = json.dumps(value, indent=indent)
    with patch.object(jsonfile, "BLOCK", block):
        stream = JsonStream(io.StringIO(f"{text}\n{text}"), "f")
        assert [read(stream), read(stream)] == [json.loads(text, parse_int=str, parse_float=str)] * 2
        assert (stream.peek(), stream.line) == ("", 2 * text.count("\n") + 2)


@given(VALUES, st.data(), st.sampled_from([stepped, JsonStream.value, JsonStream.outline]))
def test_json_that_is_cut_short_is_refused(value, data, read):
    text = json.dumps([value])
    with patch.object(jsonfile, "BLOCK", 7), pytest.raises(ModsiftError, match="not valid JSON"):
        read(JsonStream(io.StringIO(text[: data.draw(st.integers(1, len(text) - 1))]), "f"))


@given(
    st.lists(st.lists(WORDS, min_size=1, max_size=3).map("\n".join), max_size=4),
    st.integers(1, 60),
    st.sampled_from(["\x01", "&#1;", "&#x1B;"]),
)
def test_xml_is_the_same_in_blocks_of_any_size(tmp_path_factory, texts, block, control):
    root = ElementTree.Element("a")
    for text in texts:
        ElementTree.SubElement(ElementTree.SubElement(root, "row", id=text), "body").text = text
    path = tmp_path_factory.getbasetemp() / "a.xml"
    path.write_text(ElementTree.tostring(root).decode().replace("<body>", "<body>" + control))
    with patch.object(xmlfile, "BLOCK", block):
        found = [entry.record for entry in XmlFile(path, "f", [], "utf-8").entries(["a.row"])]
    assert found == [{"@id": text, "body": text} for text in texts]


@pytest.mark.parametrize(
    ("doctype", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY e "word">]>', "expands none"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]>', "expands none"),
        ("<a>", "line 1: this is not valid XML"),
    ],
)
def test_xml_expands_no_entity(tmp_path, doctype, message):
    (tmp_path / "a.xml").write_text(f"{doctype}<a><row><body>&e;</body></row></a>")
    with pytest.raises(ModsiftError, match=message):
        list(XmlFile(tmp_path / "a.xml", "f", [], "utf-8").entries(["a.row"]))


def test_an_entity_that_xml_lacks_stays_as_written(tmp_path):
    (tmp_path / "a.xml").write_text("<a><row><body>a&nbsp;b &amp; c</body></row></a>")
    (entry,) = XmlFile(tmp_path / "a.xml", "f", [], "utf-8").entries(["a.row"])
    assert entry.record == {"body": "a&nbsp;b & c"}


def test_xml_reads_no_outside_definition(tmp_path):
    (tmp_path / "a.dtd").write_text('<!ENTITY e "outside">')
    (tmp_path / "a.xml").write_text(
        f'<!DOCTYPE a SYSTEM "{tmp_path}/a.dtd"><a><row><body>in&e;</body></row></a>'
    )
    assert [each.record for each in XmlFile(tmp_path / "a.xml", "f", [], "utf-8").entries(["a.row"])] == [
        {"body": "in&e;"}
    ]


@given(st.lists(WORDS, min_size=2, max_size=3), st.lists(WORDS, min_size=1, max_size=5), st.booleans())
def test_fasttext_labels_come_before_or_after_the_text(labels, words, before):
    tags = [f"__label__{label}" for label in labels]
    line = " ".join(tags + words if before else words + tags)
    assert FASTTEXT.convert(Entry(1, {"text": line}, {}), None) == [
        {"text": " ".join(words), "label": labels}
    ]


@given(st.lists(st.tuples(WORDS, st.sampled_from(["bold", "link", "blockquote", None])), max_size=6))
def test_telegram_parts_keep_every_word_on_its_side_of_a_quote(parts):
    lines = join_parts([{"type": kind, "text": text} if kind else text for text, kind in parts]).split("\n")
    assert [line[2:] for line in lines if line.startswith("> ")] == [
        text for text, kind in parts if kind == "blockquote"
    ]
    assert "".join(line for line in lines if not line.startswith("> ")) == "".join(
        text for text, kind in parts if kind != "blockquote"
    )


def test_a_placeholder_is_the_whole_text():
    placeholders = [
        "[removed]",
        " [Deleted] ",
        "[ Removed by Reddit ]",
        "<p>(post deleted by author)</p>",
        "<Media omitted>",
    ]
    assert all(map(is_placeholder, placeholders))
    assert not any(map(is_placeholder, ["removed", "you fool [removed]", "[removed] why?", "[link]", ""]))
