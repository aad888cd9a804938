"""ASL-nn and SFN-nn are understudy's recordings of AWS, of 3 November 2026."""

import pytest

from sfnlab.engine.simulation import Simulation


@pytest.fixture
def simulation():
    return Simulation()


@pytest.fixture
def ended(simulation):
    """Runs a definition to its end, without LocalStack."""

    def ended(definition, data=None):
        execution = simulation.start(definition, {} if data is None else data)
        simulation.skip()
        return execution

    return ended
