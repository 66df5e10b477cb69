"""`spark-ngrams check`."""

from argparse import ArgumentParser

from spark_jobs.cli.arguments import command_parser
from spark_jobs.cli.printing import print_json, print_lines
from spark_jobs.search.options import CheckOptions
from spark_jobs.terminal import flag

_READING_OPTIONS = (
    *("encoding", "text_column", "id_column", "language", "other_files"),
    *("delimiter", "escape", "no_header", "no_quoting"),
)
_REPEATABLE = {"ignore": "FILE", "text_column": "COLUMN"}


def main(arguments: list[str]) -> None:
    flags = _parser().parse_intermixed_args(arguments)
    if flags.html:
        from spark_jobs.results.pages import check_replaceable

        check_replaceable(flags.html, overwrite=flags.overwrite)
    # Imported late, so that --help and a wrong call do not wait for numba.
    from spark_jobs.results.checked_files import check_files
    from spark_jobs.results.index import Index
    from spark_jobs.results.pages import findings

    index = Index(flags.folder)
    given = {name: getattr(flags, name) for name in (*CheckOptions.model_fields, *_READING_OPTIONS)}
    checked = list(check_files(index, flags.files, given, each_document=flags.each_document))
    if flags.html:
        findings.write_html(flags.html, checked, index.folder)
    if flags.json:
        print_json([finding for finding, _ in checked])
    else:
        print_lines(findings.as_lines(checked))


def _parser() -> ArgumentParser:
    parser = command_parser("check")
    add = parser.add_argument
    add("folder", metavar="DIR", help="the output of a run with --build index")
    add("files", metavar="FILE", nargs="+", help="files of any format that a run reads")
    add("--json", action="store_true", help="print JSON")
    add("--html", metavar="FILE", help="also write a page with the passages side by side")
    add("--overwrite", action="store_true", help="let --html replace a file that is no such page")
    add("--each-document", action="store_true", help="check a file's records one by one")
    for name in (*CheckOptions.model_fields, *_READING_OPTIONS):
        field = CheckOptions.model_fields.get(name)
        about = field.description if field else "as for run (default: as when the corpus was read)"
        if name in _REPEATABLE:
            add(flag(name), action="append", metavar=_REPEATABLE[name], help=f"{about}; repeatable")
        elif name.startswith("no_"):
            add(flag(name), action="store_true", default=None, help=about)
            opposite = flag(name.removeprefix("no_"))
            add(opposite, dest=name, action="store_false", default=None, help="the opposite")
        elif not field:
            add(flag(name), help=about)
        elif field.annotation is bool:
            add(flag(name), action="store_true", help=about)
        else:
            add(flag(name), metavar="N", help=f"{about} (default: {field.default})")
    return parser
