"""Check the listening port, and list the host names of the server."""

import errno
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address

import psutil
from django.core.management import CommandError

IpAddress = IPv4Address | IPv6Address


def require_free_port(host: IpAddress, port: int) -> None:
    """Raise CommandError unless `port` is free on `host`. Granian would share it with another instance."""
    try:
        family = socket.AF_INET if host.version == 4 else socket.AF_INET6
        socket.create_server((str(host), port), family=family).close()
    except OSError as error:
        causes = {
            errno.EADDRINUSE: f"Port {port} is in use. Stop what is using it, or choose another with --port.",
            errno.EACCES: f"Port {port} needs elevated privileges. Choose one above 1023 with --port.",
            errno.EADDRNOTAVAIL: f"{host} is not an address of this computer. Try --host 0.0.0.0.",
        }
        raise CommandError(causes.get(error.errno or 0, error)) from error


def list_host_names(host: IpAddress) -> list[str]:
    """Return the URL hosts that reach a server listening on `host`, with loopback addresses last."""
    if not host.is_unspecified:
        return [str(host) if host.version == 4 else f"[{host}]"]
    addresses = [
        ip_address(entry.address)
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family == socket.AF_INET
    ]
    return [str(address) for address in sorted(addresses, key=lambda address: address.is_loopback)]
