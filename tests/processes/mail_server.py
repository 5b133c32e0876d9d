"""A loopback SMTP server whose replies a test controls."""

from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Event, Thread


class SmtpHandler(StreamRequestHandler):
    def handle(self):
        self.server.connected.set()
        self.server.responsive.wait()
        self.send_reply(220)
        for line in self.rfile:
            command = line[:4].decode().upper()
            if command == "DATA" and command not in self.server.reply_codes:
                self.send_reply(354)
                self.server.messages.append(b"".join(iter(self.rfile.readline, b".\r\n")).decode())
            self.send_reply(self.server.reply_codes.get(command, 221 if command == "QUIT" else 250))

    def send_reply(self, code):
        self.wfile.write(f"{code} reply\r\n".encode())


class MailServer(ThreadingTCPServer):
    """`reply_codes` maps a command to its failure code. Clear `responsive` to make the server hang."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), SmtpHandler)
        self.port = self.server_address[1]
        self.messages, self.reply_codes = [], {}
        self.connected, self.responsive = Event(), Event()
        self.responsive.set()


@contextmanager
def run_mail_server():
    with MailServer() as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.responsive.set()
            server.shutdown()
