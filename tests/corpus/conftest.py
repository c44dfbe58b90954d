import pytest


@pytest.fixture
def write(tmp_path):
    """Save text, with its line ends untouched, and return the path."""

    def write(text, name="table.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write
