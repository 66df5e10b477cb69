from spark_jobs.errors import UserError


def parse_files(files, listing, options, work, with_records):
    raise UserError(f"Cannot read {files[0].address}.")
