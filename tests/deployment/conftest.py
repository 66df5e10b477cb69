import pytest

from tests.deployment.running import programs


@pytest.fixture
def start(tmp_path):
    with programs(tmp_path) as start:
        yield start
