"""Both ends of a TCP conversation with a planted fault: talk.py serve|call CASE."""
import socket
import sys
import time

role, case = sys.argv[1:]
ADDRESS = ("192.0.2.2", 7000)
MEGABYTES = {"clean": 300, "paced": 2, "loss": 3, "small-window": 6, "shaper": 5, "slow-reader": 8}


def receive(connection: socket.socket, count: int) -> bool:
    return len(connection.recv(count, socket.MSG_WAITALL)) == count


def serve() -> None:
    listener = socket.socket()
    if case == "small-window":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    listener.bind(ADDRESS)
    listener.listen()
    connection, _ = listener.accept()
    if case in MEGABYTES:
        while connection.recv(65536):
            if case == "slow-reader":
                time.sleep(0.01)
        return
    while receive(connection, 200):
        if case == "slow-server":
            time.sleep(0.02)
        connection.sendall(bytes(500))


def call() -> None:
    connection = socket.socket()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno")
    connection.connect(ADDRESS)
    if case in MEGABYTES:
        for _ in range(MEGABYTES[case] * 16):
            connection.sendall(bytes(65536))
            if case == "paced":
                time.sleep(0.04)
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1)
        return
    for _ in range(40):
        for part in [bytes(100)] * 2 if case == "nagle" else [bytes(200)]:
            connection.sendall(part)
        receive(connection, 500)


serve() if role == "serve" else call()
