import pytest


@pytest.fixture(scope="session")
def spark():
    from spark_jobs.launch import session

    return session()
