"""A server that writes a reply's header and body apart. Arguments: whether Nagle's algorithm is on, and requests."""

import os
import socket
import sys

nagle, requests = int(sys.argv[1]), int(sys.argv[2])
listener = socket.create_server(("127.0.0.1", 0))
if os.fork() == 0:
    peer, _ = listener.accept()
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, not nagle)
    while peer.recv(100):
        peer.sendall(b"h" * 50)
        peer.sendall(b"b" * 350)
    sys.exit(0)
with socket.create_connection(listener.getsockname()) as client:
    for _ in range(requests):
        client.sendall(b"GET")
        client.recv(400, socket.MSG_WAITALL)
        sum(range(40_000_000 // requests))
os.wait()
