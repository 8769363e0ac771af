import json

import pytest

from stilltrue import InvalidInput
from stilltrue.interchange.dates import DateReader
from stilltrue.interchange.report import Report
from stilltrue.interchange.rows import Defaults, read_memories

MEM0 = {
    "id": "0b2f6c1e-6f0e-4a53-9a55-0c5d3c6f1a10",
    "memory": "Is vegetarian",
    "hash": "9e107d9d372bb6826bd81d3542a419d6",
    "metadata": None,
    "user_id": "alex",
    "agent_id": "chef",
    "categories": ["food"],
    "created_at": "2024-07-20T01:30:36.275141-07:00",
    "updated_at": "2024-07-26T10:29:11-07:00",
    "expiration_date": None,
}


@pytest.fixture
def read(tmp_path):
    def reader(content, name="notes", order=None):
        path, report = tmp_path / name, Report()
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        found = read_memories(str(path), name, Defaults(None, None, None, "here"), order, report)
        return [each.fields for each in found], report

    return reader


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-15",
        "2024-03-15T02:00:00+02:00",
        "2024/3/15",
        "15.03.2024",
        "3/15/2024 12:00 AM",
        "3/15/24",
        "15-Mar-24",
        "March 15th, 2024",
        "Fri, 15 Mar 2024 00:00:00 GMT",
        "Fri Mar 15 2024 02:00:00 GMT+0200 (Eastern European Time)",
        "2024年3月15日",
        "20240315",
        "45366",
        1710460800,
        1710460800000,
    ],
)
def test_spellings_of_one_moment(written):
    assert DateReader([written]).read(written).isoformat() == "2024-03-15T00:00:00+00:00"


@pytest.mark.parametrize(
    "written",
    [
        "01/02/2024",
        "15/03/24",
        "March 2024",
        "15 March",
        "2024",
        "2024-02-30",
        "soon",
        True,
        "1 2 3",
        "2024-03-15 10:00 IST",
        "1e400",
        "9" * 5000,
    ],
)
def test_what_is_not_one_date_is_refused(written):
    with pytest.raises(InvalidInput):
        DateReader([written]).read(written)


def test_the_order_of_day_and_month_comes_from_the_file_or_the_user(read):
    def dates(*written, order=None):
        rows, report = read("text,date\n" + "".join(f"a,{each}\n" for each in written), order=order)
        return [row["observed_at"][:10] for row in rows], [each.line for each in report.problems]

    assert dates("01/02/2024", "25/02/2024") == (["2024-02-01", "2024-02-25"], [])
    assert dates("01/02/2024", "2024-02-25") == (["2024-02-25"], [2])
    assert dates("01/02/2024", order="mdy") == (["2024-01-02"], [])
    assert dates("25/02/2024", "01/02/2024", "02/25/2024") == (["2024-02-25"] * 2, [3])


def test_a_spreadsheet_reads_as_the_clean_file(read):
    clean = {
        "text": "Café; at 9",
        "kind": "lesson",
        "belief_key": "7",
        "observed_at": "2024-03-15T00:00:00+00:00",
        "categories": ["data", "build"],
        "anchors": [{"path": "src/a.py", "start": 3, "end": 9}],
        "repo": "here",
    }
    saved = (
        "Team notes;;\r\n\r\nNote;Kind;Belief Key;Date;Category;Anchor\r\n"
        '"Café; at 9";Lesson;7;15.03.2024;data, build;src\\a.py:3-9\r\n;;;;;\r\n'
    )
    for content in (json.dumps(clean), saved.encode("utf-8-sig"), saved.encode("cp1252")):
        assert read(content)[0] == [clean]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([MEM0]),
        json.dumps(MEM0),
        json.dumps({"results": [MEM0], "relations": [{"source": "alex"}]}, indent=2),
        json.dumps({"count": 1, "next": None, "previous": None, "results": [MEM0]}),
        json.dumps({"user": {"id": "1"}, "categories": [{"name": "food"}], "memories": [MEM0]}),
        json.dumps({"results": []}) + "\n" + json.dumps({"results": [MEM0]}),
    ],
)
def test_the_shapes_that_mem0_writes(read, content):
    [row], report = read(content)
    assert (row["text"], row["subject"], row["categories"]) == ("Is vegetarian", "alex", ["food"])
    assert row["observed_at"] == "2024-07-26T17:29:11+00:00"
    assert row["metadata"]["id"] == MEM0["id"] and "repo" not in row
    assert report.problems == []


def test_rows_that_their_source_withdrew_are_skipped_by_line(read):
    rows = [MEM0, MEM0 | {"state": "deleted"}, MEM0 | {"expiration_date": "2020-01-01"}, {"id": 1}]
    kept, report = read('{"results": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]}")
    assert len(kept) == 1
    assert [each.line for each in report.skipped + report.problems] == [3, 4, 5]


def test_a_reply_that_is_cut_short_is_refused_whole(read):
    with pytest.raises(InvalidInput, match="not valid JSON"):
        read(json.dumps({"count": 2, "results": [MEM0, MEM0]})[:-30])
