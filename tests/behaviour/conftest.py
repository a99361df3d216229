"""These tests ask for exact behaviour, which a backend owes only where it declares it."""

import pytest

from physplug.discovery.registry import ready_backend


@pytest.fixture(autouse=True)
def _skip_what_is_declared_approximate(request):
    features = [each for mark in request.node.iter_markers("requires") for each in mark.args]
    for fixture, dimensions in (("backend", 2), ("backend3d", 3)):
        if fixture in request.fixturenames:
            backend, _ = ready_backend(request.getfixturevalue(fixture))
            for feature in features:
                if backend.support(feature, dimensions).level == "approximate":
                    pytest.skip(f"{backend.name} only approximates {feature}")
