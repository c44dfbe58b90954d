"""A list stays a JSON list. If there is more, its `Link` header says where."""

from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, Query, Request, Response

Before = Annotated[str | None, Query(description="Where the last page ended, as its `Link` gives it.")]
# For OpenAPI: the answer of a route that pages.
PAGED: dict[int | str, dict[str, Any]] = {
    200: {
        "headers": {
            "Link": {"description": 'With `rel="next"`, if there is more.', "schema": {"type": "string"}}
        }
    }
}


class _Pages:
    def __init__(self, request: Request, response: Response) -> None:
        self._request, self._response = request, response

    def link(self, **place: object) -> None:
        """Link to the same request at another place in the list, unless that is None."""
        if None not in place.values():
            # Only the proxy knows the scheme and the host that the caller used.
            path = quote(self._request.scope["prefix"] + self._request.scope["path"], safe="/%")
            query = urlencode({**self._request.query_params, **place})
            self._response.headers["Link"] = f'<{path}?{query}>; rel="next"'


async def _pages(request: Request, response: Response) -> _Pages:
    return _Pages(request, response)


Pages = Annotated[_Pages, Depends(_pages)]
