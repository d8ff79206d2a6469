"""Ask the course's service, as the owner of this server."""

import os
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import requests
from nbgrader.exchange.abc import ExchangeError
from requests.adapters import HTTPAdapter, Retry

Json = dict[str, Any]

ADDRESS, TOKEN = "AUTOGRADER_URL", "JUPYTERHUB_API_TOKEN"
TIMEOUT = 3, 15  # seconds to connect, and to wait. The student's JupyterLab waits too.
# A hand-in is safe to repeat, since the service gives the same files the same receipt.
RETRY = Retry(
    total=2,
    backoff_factor=0.5,
    allowed_methods=None,
    status_forcelist=[502, 503, 504],
    respect_retry_after_header=False,
    raise_on_status=False,
)
_NO_ANSWER = "The course's service did not answer. Try again in a minute."
_UNSURE = " Your work may not have arrived, so submit it again. The same files count only once."


class NotDone(ExchangeError):  # type: ignore[misc]
    """In words for a student."""


def ask(*route: str, upload: bytes | None = None, is_page: bool = False) -> requests.Response:
    """The route is under api/assignments, unless it is one of the service's pages."""
    for variable in (ADDRESS, TOKEN):
        if not os.environ.get(variable):
            raise NotDone(f"This server has no {variable}. Tell whoever runs your JupyterHub.")
    parts = route if is_page else ("api", "assignments", *route)
    url = "/".join([os.environ[ADDRESS].rstrip("/"), *(quote(part, safe="") for part in parts)])
    no_answer = _NO_ANSWER if upload is None else _NO_ANSWER + _UNSURE
    try:
        response = _send(url, upload)
    except requests.RequestException as error:
        raise NotDone(f"{no_answer} ({type(error).__name__})") from None
    is_html = "html" in response.headers.get("Content-Type", "")  # as a login page would be
    if response.status_code in (200, 201) and is_html == is_page:
        return response
    with suppress(ValueError, KeyError, TypeError):
        raise NotDone(str(response.json()["error"]))
    if response.status_code >= 500:
        raise NotDone(f"{no_answer} (HTTP {response.status_code})")
    raise NotDone(
        f"The course's service did not take this request (HTTP {response.status_code}). "
        "Tell whoever runs your JupyterHub."
    )


def _send(url: str, upload: bytes | None) -> requests.Response:
    """The token goes to this address alone: through no proxy, and after no redirect."""
    headers = {"Authorization": f"Bearer {os.environ[TOKEN]}"}
    if upload is not None:
        headers["Content-Type"] = "application/zip"
    with requests.Session() as session:
        session.trust_env = False
        session.mount(url, HTTPAdapter(max_retries=RETRY))
        return session.request(
            "GET" if upload is None else "POST",
            url,
            data=upload,
            headers=headers,
            timeout=TIMEOUT,
            allow_redirects=False,
            verify=os.environ.get("REQUESTS_CA_BUNDLE") or True,
        )
