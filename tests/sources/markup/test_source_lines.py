"""Every word of a generated document names the line that it was written on."""

import random
import re

import pytest

from spark_jobs.sources.markup import TEXT_EXTRACTORS
from spark_jobs.text.layout import locate

PIECES = {
    ".html": [
        "<p>@\n@ <b\nclass=x>@</b\n>\n\n@</p>",
        "<!-- a\nb -->@ &amp; @",
        "<script>\nx<y\n</script>@",
        "<pre>\n@\n\n  <i>@</i>\n</pre>",
        "<ul><li>@\n<li>@<br>@</ul>",
    ],
    ".xml": [
        "<para>@\n@ <link\nto='x'>@</link>\n\n@</para>",
        "<!-- a\nb --><x>@ &mdash; @</x>",
        "<screen><![CDATA[\n@\n\n@]]></screen>",
    ],
    ".md": [
        "# @",
        "@\n===",
        "é😀 @ [@](\nhttp://x.example) @\n@",
        "- @\n  @\n- @",
        "> @\n> `a\n> b` @",
        "```sh\n@\n\n@\n```",
        "| @ |\n|---|\n| @ |",
        "<div\nid=a>@\n@</div>",
        "<!-- a\n\nb -->",
    ],
    ".rst": [
        "@\n=========",
        "@ `@\n<http://x.example>`_ @\n@ :ref:`@\n<label>` @",
        "- @\n  @\n- @",
        "@\n  @",
        "@::\n\n  @\n\n  @",
        ".. note:: @\n   @\n\n   @",
        ".. code-block:: c\n   :linenos:\n\n   @",
        ".. py:function:: @(x)\n   :noindex:\n\n   @",
        "=========  =========\n@      @\n@      @\n=========  =========",
        "| @\n| @",
    ],
}


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
@pytest.mark.parametrize("suffix", PIECES)
def test_each_word_leads_back_to_its_line(suffix, line_break):
    template = "\n\n".join(random.Random(1).choices(PIECES[suffix], k=150))
    rows = template.split("\n")
    source = line_break.join(row.replace("@", f"w{at:04}") for at, row in enumerate(rows, 1))
    text, layout = TEXT_EXTRACTORS[suffix](f"<a>{source}</a>" if suffix == ".xml" else source)

    words = list(re.finditer(r"w(\d{4})", text))
    assert len(words) == template.count("@")
    assert "\r" not in text
    lines = locate(text, layout, [word.start() for word in words]).line
    assert lines.to_pylist() == [int(word[1]) for word in words]


@pytest.mark.parametrize("suffix", [".html", ".xml", ".md"])
def test_lines_go_past_sixteen_bits(blocks, suffix):
    source = "<div>" + "\n" * 70_000 + "<p>far</p></div>"
    assert blocks(suffix, source) == [("far", 70_001, "prose")]


@pytest.mark.parametrize("suffix", PIECES)
@pytest.mark.parametrize("source", ["", " \n"])
def test_an_empty_file_has_no_text(suffix, source):
    assert TEXT_EXTRACTORS[suffix](source) == ("", [])
