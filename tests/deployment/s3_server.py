"""`python s3_server.py PORT`: moto's S3 on loopback, which makes two runs' first commits meet."""

import sys
import threading
from io import BytesIO

from moto.server import create_backend_app
from werkzeug.serving import run_simple

_s3 = create_backend_app("s3")
_first_commits = []
_both_have_come = threading.Event()
# S3 checks a write's condition and stores the object in one step, and moto does not.
_one_at_a_time = threading.Lock()


def serve(request, respond):
    path = request["PATH_INFO"]
    is_commit = request["REQUEST_METHOD"] == "PUT" and path.endswith(f"/_delta_log/{0:020}.json")
    if is_commit and "/_scratch/" not in path:
        request["wsgi.input"] = BytesIO(request["wsgi.input"].read(int(request["CONTENT_LENGTH"])))
        _first_commits.append(path)
        if len(_first_commits) == 2:
            _both_have_come.set()
        _both_have_come.wait()
    with _one_at_a_time:
        return _s3(request, respond)


if __name__ == "__main__":
    run_simple("127.0.0.1", int(sys.argv[1]), serve, threaded=True)
