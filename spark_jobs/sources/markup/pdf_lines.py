"""The printed lines of a PDF with their positions, from PDFium."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, count, groupby
from statistics import median

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_api

from spark_jobs.errors import UserError
from spark_jobs.sources.markup import pdf_right_to_left
from spark_jobs.sources.markup.builder import NoteUnread
from spark_jobs.sources.markup.pdf_glyphs import Box, PageText
from spark_jobs.sources.markup.pdf_objects import leave_out_unseen_text
from spark_jobs.sources.markup.pdf_right_to_left import RIGHT_TO_LEFT
from spark_jobs.sources.markup.pdf_words import mended

# PDFium writes this for a hyphen at the end of a line, and leaves the line break out.
_LINE_END_HYPHEN = "\ufffe"
_LINE = re.compile(r"[^\s\ufffe](?:[^\r\n\ufffe]*[^\s\ufffe])?\ufffe?")
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f]")
_UNREADABLE = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufb06\ufe10-\ufe19\ufe30-\ufe48]")
_UPRIGHT = "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\ufe10-\ufe4f\uff00-\uff60\U00020000-\U0003ffff"
_MAY_BE_VERTICAL = re.compile(f"[{_UPRIGHT}]")
_SPACE_IN_COLUMN = re.compile(f"(?<=[{_UPRIGHT}])(?<![\uac00-\ud7af]) (?=[{_UPRIGHT}])")
_LEAST_IN_COLUMN = 3
_LIKELY = re.compile("[a-z0-9]")
_SAMPLES = 20
_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents.

Span = tuple[int, int]


@dataclass(slots=True, eq=False)
class Line:
    """One printed line, turned so that it is read from `left` to `right` and the next is below.

    Lengths are in points, and `baseline` grows towards the top.
    """

    text: str
    page: int
    left: float
    right: float
    baseline: float
    height: float
    fixed_pitch: bool


def read_pages(content: bytes, note_unread: NoteUnread) -> list[list[Line]]:
    """Each page's lines, in the order in which the file draws them."""
    try:
        with _PDFIUM_LOCK, pdfium.PdfDocument(content) as document:
            pages = []
            for number, page in enumerate(document, 1):
                drawn = leave_out_unseen_text(page)
                text = mended(PageText.of(page.get_textpage(), drawn))
                if _is_garbled(text):
                    note_unread("text whose font does not name its characters. It needs OCR")
                    text = _without_codes(text)
                elif drawn.has_pictures and not text.text.strip():
                    note_unread("a page that has only pictures. If it is a scan, it needs OCR")
                pages.append([line for line in _lines(text, number) if line.text.strip()])
                page.close()
            return pages
    except pdfium.PdfiumError as failure:
        if failure.err_code in (pdfium_api.FPDF_ERR_PASSWORD, pdfium_api.FPDF_ERR_SECURITY):
            raise UserError("The PDF is encrypted. Save a copy without the password.") from None
        raise UserError(f"This is not a readable PDF. {failure} Export it again.") from None


def _is_garbled(page: PageText) -> bool:
    """Whether glyphs' codes stand for much of the text. Those of TeX's Latin fonts are right."""
    text = page.text
    if 4 * len(_UNREADABLE.findall(text)) > len(text):
        return True
    samples = range(0, len(text), len(text) // _SAMPLES + 1)
    codes = sum(map(page.is_unmapped, samples))
    return 2 * codes > _SAMPLES and 3 * len(_LIKELY.findall(text)) < len(text)


def _without_codes(page: PageText) -> PageText:
    """Only the characters that their fonts name. The others would be counted as words."""
    is_code = (_UNREADABLE.match(each) or page.is_unmapped(at) for at, each in enumerate(page.text))
    return page.edited(dict.fromkeys(compress(count(), is_code), " "))


def _lines(page: PageText, number: int) -> Iterator[Line]:
    text = page.text
    spans = [found.span() for found in _LINE.finditer(text)]
    on_leftward_page = 3 * len(RIGHT_TO_LEFT.findall(text)) > len(text)
    for is_mixed, run in groupby(spans, lambda span: bool(RIGHT_TO_LEFT.search(text, *span))):
        alike = [*run]
        if is_mixed:
            yield from _right_to_left(page, number, (alike[0][0], alike[-1][1]), on_leftward_page)
        elif _MAY_BE_VERTICAL.search(text, alike[0][0], alike[-1][1]):
            yield from _with_columns(page, number, alike)
        else:
            yield from (_horizontal(page, number, span) for span in alike)


def _horizontal(page: PageText, number: int, span: Span) -> Line:
    start, end = span
    middle = start + len(page.text[start : (start + end) // 2].rstrip()[:-1])
    samples = start, middle, end - 1
    boxes = [*map(page.box, samples)]
    return Line(
        text=_printed(page.text[start:end]),
        page=number,
        left=boxes[0].left,
        right=boxes[2].right,
        # Medians, so that a bullet or a footnote mark does not skew the line.
        baseline=sorted(box.bottom for box in boxes)[1],
        height=sorted(box.top - box.bottom for box in boxes)[1],
        fixed_pitch=all(map(page.is_fixed_pitch, samples)),
    )


def _right_to_left(
    page: PageText, number: int, span: Span, on_leftward_page: bool
) -> Iterator[Line]:
    for row in filter(None, pdf_right_to_left.rows_in(page, *span)):
        leftward = pdf_right_to_left.is_leftward(row, on_leftward_page)
        text = _printed(pdf_right_to_left.as_read(row, leftward)).strip()
        left, right = (-row[-1].right, -row[0].left) if leftward else (row[0].left, row[-1].right)
        size = median(cluster.size for cluster in row)
        # As near as may be to the box of a line that runs from the left.
        baseline = median(cluster.y for cluster in row) - 0.22 * size
        yield Line(text, number, left, right, baseline, 1.15 * size, fixed_pitch=False)


def _with_columns(page: PageText, number: int, spans: list[Span]) -> Iterator[Line]:
    """Lines, of which those that are pieces of a column of vertical text become one."""
    stacks: list[list[Span]] = []
    above = None
    for span in spans:
        box, size = _around(page, span), page.glyph(span[0]).size
        is_narrow = box.right - box.left < 1.7 * size
        goes_on = above and is_narrow and -0.8 * size < above.bottom - box.top < 2 * size
        if above and goes_on and abs(above.left + above.right - box.left - box.right) < 1.4 * size:
            stacks[-1].append(span)
        else:
            stacks.append([span])
        above = box if is_narrow else None

    def is_column(stack: list[Span], least: int) -> bool:
        start, end = stack[0][0], stack[-1][1]
        box, size = _around(page, (start, end)), page.glyph(start).size
        upright = len(_MAY_BE_VERTICAL.findall(page.text, start, end))
        return upright >= least and box.right - box.left < 2 * size

    follows_column = False
    for stack in stacks:
        # A paragraph's last column may be short.
        follows_column = is_column(stack, 1 if follows_column else _LEAST_IN_COLUMN)
        if follows_column:
            yield _column(page, number, stack)
        else:
            yield from (_horizontal(page, number, span) for span in stack)


def _column(page: PageText, number: int, stack: list[Span]) -> Line:
    text = _SPACE_IN_COLUMN.sub("", "".join(page.text[start:end] for start, end in stack))
    box = _around(page, (stack[0][0], stack[-1][1]))
    across = median(page.box(start).left for start, _ in stack)
    size = median(page.glyph(start).size for start, _ in stack)
    return Line(_printed(text), number, -box.top, -box.bottom, across, size, fixed_pitch=False)


def _around(page: PageText, span: Span) -> Box:
    """The box around a span's first and last glyph."""
    left, bottom, right, top = zip(page.box(span[0]), page.box(span[1] - 1), strict=True)
    return Box(min(left), min(bottom), max(right), max(top))


def _printed(text: str) -> str:
    text = _CONTROLS.sub("", text).replace(_LINE_END_HYPHEN, "-")
    if text.isascii():
        return text
    return _PRESENTATION_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
