"""HTTP for the client: JSON in and out, problems as errors, and retries where they are safe."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from stilltrue_core.errors import Conflict, InvalidInput, StilltrueError, Unavailable
from stilltrue_core.wire.statuses import HTTP_STATUSES

RETRY_WAITS = (0.2, 1.0, 3.0)

_ERRORS = {status: kind for kind, status in HTTP_STATUSES.items()} | {
    400: InvalidInput,
    502: Unavailable,
    504: Unavailable,
}


class Transport:
    def __init__(self, url: str, key: str, timeout: float) -> None:
        if not url.startswith(("http://", "https://")):
            raise InvalidInput(f"The server's URL must begin with http:// or https://: {url}")
        if not (key.isascii() and key.isprintable() and key.strip() == key != ""):
            raise InvalidInput("The key is empty, or holds characters that no key does.")
        self._url = url.rstrip("/")
        try:
            base = httpx.URL(f"{self._url}/v1")
        except httpx.InvalidURL as error:
            raise InvalidInput(f"The server's URL is not valid: {error}") from None
        self._http = httpx.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
            timeout=httpx.Timeout(timeout, connect=5),
            # A proxy that the environment names cannot reach this machine's loopback.
            trust_env=base.host not in ("127.0.0.1", "localhost", "::1"),
        )

    def send(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = False,
    ) -> Any:
        """A GET, or a `repeatable` request, is sent again after a passing fault."""
        # As ASCII, so that even broken text reaches the server, which says what is wrong with it.
        content = None if body is None else json.dumps(body, default=_jsonable)
        params = without_none(query or {})
        try:
            request = self._http.build_request(
                method, path, content=content, params=params, headers=headers
            )
        except (UnicodeError, httpx.InvalidURL):
            raise InvalidInput("A name or an id holds characters that cannot be sent.") from None
        for wait in RETRY_WAITS if repeatable or method == "GET" else ():
            try:
                return self._exchange(request)
            except Unavailable:
                time.sleep(wait)
        return self._exchange(request)

    def pages(self, path: str, query: Mapping[str, Any] | None = None) -> Iterator[Any]:
        """Every item of a list, fetched a page at a time."""
        cursor = None
        while True:
            page = self.send("GET", path, query={**(query or {}), "cursor": cursor})
            yield from page["items"]
            if not (cursor := page.get("next")):
                return

    def download(self, path: str) -> Iterator[bytes]:
        """A body of any size, as it arrives."""
        with self._answering(), self._http.stream("GET", path) as response:
            if not response.is_success:
                response.read()
                self._reply(response)
            yield from response.iter_bytes()

    def close(self) -> None:
        self._http.close()

    def _exchange(self, request: httpx.Request) -> Any:
        with self._answering():
            return self._reply(self._http.send(request))

    @contextmanager
    def _answering(self) -> Iterator[None]:
        try:
            yield
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise Unavailable(f"Stilltrue at {self._url} did not answer: {cause}") from None

    def _reply(self, response: httpx.Response) -> Any:
        try:
            reply = response.json() if response.content else None
        except ValueError:
            reply = None
        if response.is_success and (reply is not None or response.status_code == 204):
            return reply
        raise self._error(response.status_code, reply if isinstance(reply, dict) else {})

    def _error(self, status: int, problem: Mapping[str, Any]) -> StilltrueError:
        detail = str(problem.get("detail") or f"{self._url} answered {status}. Is that Stilltrue?")
        kind = _ERRORS.get(status, StilltrueError)
        if kind is Conflict:
            return Conflict(detail, **{k: problem[k] for k in ("head", "missing") if k in problem})
        return kind(detail)


def without_none(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _jsonable(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_none=True)
    return to_jsonable_python(value)
