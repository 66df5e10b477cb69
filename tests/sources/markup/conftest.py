import re

import pytest

from spark_jobs.sources.markup import BINARY_EXTRACTORS, TEXT_EXTRACTORS
from spark_jobs.text.layout import locate


@pytest.fixture
def blocks():
    """A document's blocks as (text, line or page, kind)."""

    def read(suffix, content):
        text, layout = (TEXT_EXTRACTORS | BINARY_EXTRACTORS)[suffix](content)
        found = list(re.finditer(r"(?s)\S.*?(?=\n\n|\Z)", text))
        places = locate(text, layout, [block.start() for block in found])
        numbers = places.page if suffix == ".pdf" else places.line
        texts = [block[0] for block in found]
        return list(zip(texts, numbers.to_pylist(), places.kind.to_pylist(), strict=True))

    return read
