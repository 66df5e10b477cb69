"""Cuts are applied to the field that they lie in."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import given
from hypothesis import strategies as st

import spark_jobs
from spark_jobs.cleaning.clean import cut_fields
from spark_jobs.cli import main
from tests.cleaning import brute_force
from tests.corpora import rows_of

SYSTEM = "You are a helpful assistant."


def chat(name, title, *contents):
    messages = [{"role": f"role {turn}", "content": text} for turn, text in enumerate(contents)]
    return {"id": name, "title": title, "messages": messages, "note": SYSTEM}


def test_chat_records_keep_their_form(tmp_path):
    long_answer = "This reply is long enough to come first in keep order, so stays whole."
    chats = [
        chat("first", "One", SYSTEM, "say α β γ", "δ ε ζ now", long_answer),
        chat("second", None, SYSTEM, None, f"Hi\n{SYSTEM}\nthere", ""),
        chat("third", "Über α β γ", "δ ε ζ, please", SYSTEM),
        chat("fourth", SYSTEM),
    ]
    (tmp_path / "chats.jsonl").write_text("\n".join(map(json.dumps, chats)))
    (tmp_path / "job.toml").write_text(
        'build = ["clean"]\ntext-column = ["title", "messages[].content"]\n'
        "cut-lines = 3\ncut-passages = true\npassage-words = 6\n"
    )
    paths = ["--input", str(tmp_path / "chats.jsonl"), "--output", str(tmp_path / "out")]
    main([*paths, "--config", str(tmp_path / "job.toml")])
    assert sorted(rows_of(tmp_path / "out", "clean"), key=lambda row: row["id"]) == [
        chats[0],
        chat("second", None, "", None, "Hi\nthere", ""),
        chat("third", "Über ", ", please", ""),
    ]
    assert rows_of(tmp_path / "out", "removals", "doc_id", "reason") == [("fourth", "emptied")]


def test_files_and_cells_are_cut_in_keep_order(tmp_path):
    folder, output = tmp_path / "in", tmp_path / "out"
    folder.mkdir()
    (folder / "a.txt").write_bytes(f"\ufeffÄ plain 😀 file\r\n{SYSTEM}\r\nends".encode())
    (folder / "b.html").write_text(f"<h1>A page</h1><p><b>{SYSTEM}</b></p>")
    rows = [f'low,9," é\r\n{SYSTEM}"', f"high,10,{SYSTEM}", "out,1,Not wanted"]
    (folder / "c.csv").write_bytes("\r\n".join(["id,score,text", *rows]).encode())
    options = {"keep_if": "score is null or score > 5", "keep_highest": "score", "cut_lines": 4}
    spark_jobs.run(folder, output, ["clean"], **options)
    assert {name: text.split() for name, text in rows_of(output, "clean", "id", "text")} == {
        "a.txt": ["Ä", "plain", "😀", "file", "ends"],
        "b.html": ["A", "page"],
        "low": ["é"],
        "high": SYSTEM.split(),
    }


@given(st.lists(st.text("ab \n", max_size=6), min_size=1, max_size=4), st.sets(st.integers(0, 30)))
def test_each_field_loses_the_characters_that_lie_in_a_cut(fields, bounds):
    ends = sorted(bounds)
    cuts, origin = list(zip(ends[::2], ends[1::2], strict=False)), 0
    for field, remaining in zip(fields, cut_fields(fields, cuts), strict=True):
        own = [(max(start - origin, 0), min(end - origin, len(field))) for start, end in cuts]
        expected = brute_force.without(field, [(start, end) for start, end in own if start < end])
        assert remaining.split() == expected.split()
        origin += len(field) + len("\n\n")


def test_a_condition_reaches_into_a_map_by_a_dot(tmp_path):
    sites = pa.array([{"site": "wiki"}, {"site": "spam"}, {}], pa.map_(pa.string(), pa.string()))
    rows = pa.table({"id": ["a", "b", "c"], "text": ["one", "two", "three"], "meta": sites})
    pq.write_table(rows, source := tmp_path / "in.parquet")
    spark_jobs.run(source, tmp_path / "out", ["clean"], keep_if="meta.site = 'wiki'")
    assert rows_of(tmp_path / "out", "clean", "id", "text") == [("a", "one")]
