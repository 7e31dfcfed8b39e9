"""Messages between a worker and the parent of its children. One may carry a descriptor."""

import pickle
import socket
import struct
from collections.abc import Sequence
from typing import Any

_SIZE = struct.Struct("q")


def send(channel: socket.socket, message: Any, descriptors: Sequence[int] = ()) -> None:
    body = pickle.dumps(message)
    socket.send_fds(channel, [_SIZE.pack(len(body))], descriptors)
    channel.sendall(body)


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    """The next message, and the descriptors that came with it."""
    head, descriptors, _, _ = socket.recv_fds(channel, _SIZE.size, 1)
    if head:
        (size,) = _SIZE.unpack(head)
        with channel.makefile("rb", buffering=0) as stream:
            body = b""
            while len(body) < size and (part := stream.read(size - len(body))):
                body += part
        if len(body) == size:
            return pickle.loads(body), descriptors
    raise ConnectionError("the process that starts children has ended")
