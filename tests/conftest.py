import pytest
from hypothesis import settings

# A first example may have to compile a kernel, so none has a deadline.
settings.register_profile("seeded", derandomize=True, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark():
    from spark_jobs.launch import session

    return session()
