import functools

import pytest

import nested_structs


@pytest.fixture(scope="session")
def builtin():
    return functools.cache(nested_structs.load)
