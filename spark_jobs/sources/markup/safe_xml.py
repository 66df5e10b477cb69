"""An XML parser that never opens a file or an address, for XML files and the parts of a DOCX."""

from collections.abc import Callable
from html.entities import html5
from itertools import count
from xml.parsers import expat

from spark_jobs.errors import UserError

MAX_ENTITIES = 10_000

Attributes = dict[str, str]


class XmlParser:
    """Streams one document to three handlers. Names arrive without their namespace prefix."""

    def __init__(self) -> None:
        self._expat = expat.ParserCreate("utf-8")
        self._declarations = count(1)
        self._leading_lines = 0

    @property
    def line(self) -> int:
        """The line on which the current event starts."""
        return self._expat.CurrentLineNumber + self._leading_lines

    def parse(
        self,
        source: str,
        start: Callable[[str, Attributes], object],
        end: Callable[[str], object],
        text: Callable[[str], object],
    ) -> None:
        """Read all of `source`, or refuse it. An entity defined elsewhere reads as a space."""
        parser = self._expat
        parser.StartElementHandler = lambda name, values: start(name.rpartition(":")[2], values)
        parser.EndElementHandler = lambda name: end(name.rpartition(":")[2])
        parser.CharacterDataHandler = text
        parser.SkippedEntityHandler = lambda name, _: text(html5.get(f"{name};", " "))
        parser.EntityDeclHandler = self._count_declaration

        def read_as_empty(context: str | None, *_identifiers: str | None) -> int:
            # Expat ignores the declarations that follow an external one that was not read.
            if context is None:
                return parser.ExternalEntityParserCreate(None).Parse("", True)
            text(" ")
            return 1

        parser.ExternalEntityRefHandler = read_as_empty
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.UseForeignDTD(True)

        document = source.lstrip()
        self._leading_lines = source.count("\n", 0, len(source) - len(document))
        try:
            parser.Parse(document, True)
        except expat.ExpatError as failure:
            raise UserError(
                f"The XML cannot be read at line {failure.lineno + self._leading_lines}: "
                f"{expat.ErrorString(failure.code)}. Repair it, or leave it out with --exclude."
            ) from None

    def _count_declaration(self, *_declaration: object) -> None:
        # Expat limits the size of an expansion, but older versions recurse once for each entity.
        if next(self._declarations) > MAX_ENTITIES:
            raise UserError(
                f"The XML declares more than {MAX_ENTITIES:,} entities. "
                "Expand them first, with xmllint --noent."
            )
