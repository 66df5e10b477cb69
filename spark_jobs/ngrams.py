"""The entry point for `spark-submit spark_jobs/ngrams.py --input corpus/ --output out/`."""

from spark_jobs.cli import main

if __name__ == "__main__":
    main()
