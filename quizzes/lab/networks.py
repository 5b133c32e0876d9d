"""The networks from which a quiz can be taken."""

import re
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network


@lru_cache(maxsize=256)
def parse_networks(text: str) -> tuple[IPv4Network | IPv6Network, ...]:
    """Parse addresses and CIDR ranges, separated by white space, commas or semicolons.

    Raise ValueError with the first entry that is neither.
    """
    networks = []
    for entry in filter(None, re.split(r"[\s,;]+", text)):
        try:
            networks.append(ip_network(entry, strict=False))
        except ValueError:
            raise ValueError(entry) from None
    return tuple(networks)


def is_in_networks(address_text: str, networks_text: str) -> bool:
    address = ip_address(address_text)
    if isinstance(address, IPv6Address):  # a dual-stack socket reports an IPv4 client as ::ffff:a.b.c.d
        address = address.ipv4_mapped or address
    return any(address in network for network in parse_networks(networks_text))
