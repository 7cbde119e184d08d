import pytest
from shipping.samples import fitted


@pytest.fixture(scope="session")
def models():
    """By the number of classes, which is 0 for a number."""
    return {classes: fitted(classes) for classes in (0, 2, 3)}
