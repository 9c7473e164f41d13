"""Hosts on a bridge, each in a network namespace, and the cuts between them and the daemon."""

import subprocess

# The hub is this process's own namespace. It has the bridge, the model and the witnesses.
ADDRESSES = {"hub": "10.77.0.1", "daemon": "10.77.0.2", "east": "10.77.0.3", "west": "10.77.0.4"}
RULES = """
table ip soak {
  set unheard { type ipv4_addr; }
  chain input { type filter hook input priority 0; ip saddr @unheard counter drop; }
}
"""


def on(host, *argv):
    return [*(() if host == "hub" else ("ip", "netns", "exec", host)), *map(str, argv)]


def do(host, command, **options):
    argv = on(host, *command.split())
    return subprocess.run(argv, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def build():
    links = do("hub", "ip -brief link show up")
    assert not links, f"start the soak with `run`, which gives it a network of its own:\n{links}"
    do("hub", "mount -t tmpfs none /run")
    do("hub", "ip link add name bridge0 type bridge")
    for host, address in ADDRESSES.items():
        link = "bridge0" if host == "hub" else "eth0"
        if host != "hub":
            do("hub", f"ip netns add {host}")
            do("hub", f"ip link add to-{host} type veth peer name eth0 netns {host}")
            do("hub", f"ip link set to-{host} master bridge0 up")
        do(host, f"ip address add {address}/24 dev {link}")
        do(host, f"ip link set {link} up")
        do(host, "ip link set lo up")
        do(host, "nft -f -", input=RULES)


def cut(host, one_way):
    """Packets vanish in silence. Cut `one_way`, requests still arrive, but no answers."""
    do(host, f"nft add element ip soak unheard {{ {ADDRESSES['daemon']} }}")
    if not one_way:
        do("daemon", f"nft add element ip soak unheard {{ {ADDRESSES[host]} }}")


def heal():
    for host in ADDRESSES:
        do(host, "nft flush set ip soak unheard")


def dropped_packets():
    chains = (do(host, "nft list chain ip soak input") for host in ADDRESSES)
    return sum(int(chain.split("packets ")[1].split()[0]) for chain in chains)
