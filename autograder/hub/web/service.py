"""Start the service from what JupyterHub puts in its environment, and stop it when told to."""

import asyncio
import hmac
import os
import re
import signal
from collections.abc import Callable
from urllib.parse import urlsplit

from jupyterhub.services.auth import HubOAuth
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application

from autograder.errors import KitError
from autograder.hub.office import Office

from .gate import Gate, LoginCallback, Service
from .routes import Role
from .uploads import MOST_MB


def hub_login() -> HubOAuth:
    """The service's token leaves the environment here, so that no worker inherits it."""
    name, token = os.environ["JUPYTERHUB_SERVICE_NAME"], os.environ.pop("JUPYTERHUB_API_TOKEN")
    os.environ.pop("JPY_API_TOKEN", None)  # the hub sets this to the same
    return HubOAuth.instance(
        api_token=token,
        api_url=os.environ["JUPYTERHUB_API_URL"],
        base_url=os.environ["JUPYTERHUB_SERVICE_PREFIX"],
        oauth_client_id=os.environ.get("JUPYTERHUB_CLIENT_ID", f"service-{name}"),
        allow_token_in_url=False,
        allow_websocket_cookie_auth=False,
        cache_max_age=60,  # how long someone stays in a group that they were taken out of
    )


def http_server(office: Office, login: HubOAuth, groups: dict[Role, str]) -> HTTPServer:
    service = Service(office, login.base_url, groups)
    application = Application(
        [(re.escape(f"{login.base_url}oauth_callback"), LoginCallback)],
        default_handler_class=Gate,
        default_handler_args={"service": service},
        # A form that was open before a restart still works after it.
        cookie_secret=hmac.digest(login.api_token.encode(), b"cookies", "sha256"),
        log_function=lambda handler: None,  # addresses hold login codes and XSRF tokens
    )
    # Gate has the limits. These only end the throwing away of a body that it has refused.
    return HTTPServer(application, max_body_size=8 * MOST_MB * 2**20, body_timeout=600)


def serve(office: Office, groups: dict[Role, str], tell: Callable[[str], None]) -> None:
    login, address = hub_login(), urlsplit(os.environ["JUPYTERHUB_SERVICE_URL"])
    if address.scheme != "http" or not address.hostname or not address.port:
        raise KitError(
            f"The service cannot listen at {address.geturl()}. "
            "Give it a `url` such as http://127.0.0.1:10101 in the hub's configuration."
        )
    sockets = bind_sockets(address.port, address.hostname, backlog=1024)

    async def until_stopped() -> None:
        stopped = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopped.set)
        server = http_server(office, login, groups)
        server.add_sockets(sockets)
        tell(f"Serving at http://{address.netloc}{login.base_url}")
        await stopped.wait()
        server.stop()

    with office:
        asyncio.run(until_stopped())
