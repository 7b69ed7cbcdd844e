import pytest
from installation import ALL_LIBRARIES, LIBRARIES, Installation


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    return Installation.into(tmp_path_factory.mktemp("destdir"))


@pytest.fixture(params=LIBRARIES)
def library(request):
    return request.param


@pytest.fixture(params=ALL_LIBRARIES)
def any_library(request):
    return request.param
