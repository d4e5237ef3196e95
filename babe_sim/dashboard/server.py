"""Serving the dashboard, to this machine alone."""

import errno
import logging
import socket

from werkzeug.serving import BaseWSGIServer, make_server

from babe_sim.dashboard.app import dashboard
from babe_sim.errors import InputError
from babe_sim.scenario.scenario import Scenario

HOST = "127.0.0.1"


def server(scenario: Scenario, port: int) -> BaseWSGIServer:
    """The port is taken first, so that a busy one is reported before the agents are trained."""
    try:
        listening = socket.create_server((HOST, port))
    except OSError as error:
        reason = "is busy" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        raise InputError(
            f"Port {port} {reason}. Choose another with --port, or 0 for any free one."
        ) from None
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    with listening:
        port = listening.getsockname()[1]
        return make_server(HOST, port, dashboard(scenario).server, threaded=True, fd=listening.fileno())
