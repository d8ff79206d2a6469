"""A stand-in on loopback for the three calls that a service makes of JupyterHub.

It follows jupyterhub/apihandlers/users.py (SelfAPIHandler) and apihandlers/auth.py.
"""

import json
import secrets
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

PREFIX, ACCESS = "/services/autograder/", "access:services!service=autograder"


class HubApi(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Calls)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models, self.codes = {}, {}
        self.browsing = None  # the token of whoever is logged in to the hub's own pages
        self.before_answering = lambda token: None
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def token_for(self, name, *groups, **changes):
        token = secrets.token_hex(16)
        model = {"kind": "user", "name": name, "admin": False, "groups": groups, "scopes": [ACCESS]}
        self.models[token] = model | changes
        return token

    def environment(self):
        """What the hub gives a service that it starts, here with a free port."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        return {
            "JUPYTERHUB_API_TOKEN": secrets.token_hex(16),
            "JUPYTERHUB_API_URL": f"{self.url}/hub/api",
            "JUPYTERHUB_CLIENT_ID": "service-autograder",
            "JUPYTERHUB_HOST": self.url,
            "JUPYTERHUB_OAUTH_CALLBACK_URL": f"http://127.0.0.1:{port}{PREFIX}oauth_callback",
            "JUPYTERHUB_SERVICE_NAME": "autograder",
            "JUPYTERHUB_SERVICE_PREFIX": PREFIX,
            "JUPYTERHUB_SERVICE_URL": f"http://127.0.0.1:{port}",
        }


class Calls(BaseHTTPRequestHandler):
    def do_GET(self):
        url, hub = urlsplit(self.path), self.server
        if url.path == "/hub/api/oauth2/authorize":
            query, code = dict(parse_qsl(url.query)), secrets.token_hex(8)
            hub.codes[code] = hub.browsing
            back = urlencode({"code": code, "state": query["state"]})
            return self.answer(302, {}, Location=f"{query['redirect_uri']}?{back}")
        assert url.path == "/hub/api/user"
        token = self.headers["Authorization"].removeprefix("token ")
        hub.before_answering(token)
        if token not in hub.models:
            return self.answer(403, {"status": 403, "message": "Forbidden"})
        return self.answer(200, hub.models[token])

    def do_POST(self):
        assert self.path == "/hub/api/oauth2/token"
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        token = self.server.codes.pop(form["code"])
        self.answer(200, {"access_token": token, "token_type": "Bearer"})

    def answer(self, status, value, **headers):
        body = json.dumps(value).encode()
        self.send_response(status)
        for name, text in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
