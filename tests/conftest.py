import os
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpora():
    """The folder of real speech. Tests that need it skip without it, except in CI."""
    folder = Path(os.environ.get("PICASSO_CORPORA", ROOT.parent / "shared" / "corpora"))
    if not folder.is_dir():
        missing = f"no real speech at {folder}; set PICASSO_CORPORA"
        pytest.fail(missing) if os.environ.get("CI") else pytest.skip(missing)
    return folder
