"""A cached property that takes no lock.

On Python 3.11 the standard one has a lock that all instances share. Threads queue for it, and a child
that is forked while another thread holds it waits for ever.
"""

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        """Threads that ask at once may each work the value out. All get the first that is ready."""

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))
