"""`stilltrue failures`."""

import csv
import json

QUESTION = "Which port does the billing service listen on?"


def test_counts_gaps_and_replay_are_shown_as_plain_text(logging):
    hostile = {"type": "low_confidence", "query": "[bold]otters\x1b[2J", "top_score": 0.2}
    logging.failures.post([*[{"type": "no_hit", "query": QUESTION}] * 41, hostile])
    shown = logging.cli("failures").stdout
    assert shown.splitlines()[1].split()[1:] == ["41", "1", "0", "0"]
    assert f"asked 41 times, nothing stored\n  {QUESTION}\nasked once" in shown
    assert "[bold]otters\\x1b[2J" in shown
    logging.remember("The billing service listens on port 8080.")
    replayed = logging.cli("failures", "replay").stdout
    assert "asked 41 times, no_hit → answered" in replayed
    assert "1 would now be answered (41 logged failures), 1 would still fail" in replayed
    assert [gap["asked"] for gap in logging.cli_json("failures")["gaps"]] == [1]


def test_csv_holds_no_formula_and_jsonl_can_be_posted_again(logging, tmp_path):
    written = {
        "=1+1": "'=1+1",
        " @SUM(A1)": "' @SUM(A1)",
        "a;-2+3": "a;'-2+3",
        "\r+1": "\\r+1",
        'say "a=b",\nnaïvely': 'say "a=b",\nnaïvely',
    }
    fields = {"type": "error", "conversation": "=A1", "top_score": -0.5}
    logging.failures.post(fields | {"query": query} for query in reversed(written))
    file = tmp_path / "failures.CSV"
    assert logging.cli_json("failures", "export", file)["exported"] == 5
    with file.open(encoding="utf-8-sig", newline="") as lines:
        rows = list(csv.DictReader(lines))
    assert [row["query"] for row in rows] == list(written.values())
    assert (rows[0]["conversation"], rows[0]["top_score"]) == ("'=A1", "-0.5")

    before = list(logging.failures.records())
    exported = logging.cli("failures", "export").stdout.splitlines()
    assert logging.cli_json("failures", "clear", "--yes") == {"deleted": 5}
    logging.failures.post(map(json.loads, reversed(exported)))
    assert list(logging.failures.records()) == before
    assert [each.query for each in before] == list(written)
