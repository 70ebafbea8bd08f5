from functools import cache

import pytest

from support.guides import Guide


@pytest.fixture(scope="session")
def guide(home):
    return cache(lambda name: Guide(name, home))
