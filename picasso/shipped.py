"""Where the files that come with Picasso lie: inside the installed package, or beside it in a clone."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_INSTALLED = (_PACKAGE / "models").is_dir()

MODELS = _PACKAGE / "models" if _INSTALLED else _PACKAGE.parent / "models"
TAKES = _PACKAGE / "takes" if _INSTALLED else _PACKAGE.parent / "demo" / "takes"
