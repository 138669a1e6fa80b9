"""A real SMTP server on loopback, plain or encrypted, that can be made to refuse.

with MailServer() as server:
    config["email"] = server.settings
    server.refuse["gone@example.org"] = "550 5.1.1 No such user"
    server.data_reply = "451 4.3.0 Try later"
"""

import email
import email.policy
import socket
import ssl

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import MISSING, AuthResult

SENDER = "windows@example.org"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class MailServer:
    """`certificate` is a trustme one. With a `secret`, a login by that password or token is required."""

    def __init__(self, security="none", certificate=None, secret=None, port=None, **options):
        self.messages, self.recipients, self.logins = [], [], []
        self.refuse, self.data_reply, self.secret = {}, None, secret
        self.settings = {"host": "127.0.0.1", "port": port or free_port(), "security": security, "sender": SENDER}
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(context)
            options["ssl_context" if security == "tls" else "tls_context"] = context
        options |= {"authenticator": self._check_password, "auth_require_tls": security == "starttls"}
        self._controller = Controller(self, "127.0.0.1", self.settings["port"], ready_timeout=30, **options)

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    def to(self, recipient):
        return [message for message, to in zip(self.messages, self.recipients, strict=True) if to == recipient]

    async def handle_RCPT(self, _server, session, envelope, address, _options):
        if self.secret and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if address not in self.refuse:
            envelope.rcpt_tos.append(address)
        return self.refuse.get(address, "250 OK")

    async def handle_DATA(self, _server, _session, envelope):
        for recipient in () if self.data_reply else envelope.rcpt_tos:
            self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            self.recipients.append(recipient)
        return self.data_reply or "250 OK"

    async def auth_XOAUTH2(self, server, _arguments):
        answer = await server.challenge_auth("")
        fields = dict(field.split("=", 1) for field in answer.decode().split("\x01") if field)
        self.logins.append(("XOAUTH2", fields["user"]))
        accepted = fields["auth"] == f"Bearer {self.secret}"
        if not accepted and await server.challenge_auth('{"status":"401"}') is MISSING:
            return AuthResult(success=False)
        return AuthResult(success=accepted, handled=False)

    def _check_password(self, _server, _session, _envelope, mechanism, given):
        self.logins.append((mechanism, given.login.decode()))
        return AuthResult(success=given.password.decode() == self.secret, handled=False)
