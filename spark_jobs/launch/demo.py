"""Real text that is always at hand: `python -m spark_jobs.launch.demo FOLDER` saves it."""

import sys
from pathlib import Path
from pydoc_data.topics import topics


def save_python_reference(folder: Path) -> None:
    """The language reference behind Python's `help()`, where topics quote one another."""
    folder.mkdir(parents=True, exist_ok=True)
    for topic, text in topics.items():
        (folder / f"{topic}.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    save_python_reference(Path(sys.argv[1]))
