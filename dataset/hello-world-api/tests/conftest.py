import pytest


def pytest_addoption(parser):
    parser.addoption("--api-port", default="3000")


@pytest.fixture
def api_base_url(request):
    return f"http://localhost:{request.config.getoption('--api-port')}"
