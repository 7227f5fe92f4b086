import os
from pathlib import Path

import pytest
from hub_fixtures import hub, load_dataset, model_download_environment  # noqa: F401
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("XMC_TEST_DATA"):
        pytest.skip("XMC_TEST_DATA does not name a folder of real data")
    return Path(os.environ["XMC_TEST_DATA"]).resolve()
