"""Self-contained HTML pages: the report, and the pages of `check` and repeats."""

from spark_jobs.pages.writing import write_page

__all__ = ["write_page"]
