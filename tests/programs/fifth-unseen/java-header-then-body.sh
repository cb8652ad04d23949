#!/bin/sh
# Cause: An RPC client writes the length header and the body separately with Nagle's algorithm on, so each call waits for a delayed acknowledgement.
# Fix: Set TCP_NODELAY on the socket.
# Packages: default-jdk-headless python3
# Mechanism: tcp_nagle_delay
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
cat > server.py <<'END'
import pathlib, socketserver

class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        while header := self.rfile.read(4):
            self.wfile.write(header + self.rfile.read(int.from_bytes(header, "big")).upper())

server = socketserver.TCPServer(("127.0.0.1", 0), Handler)
pathlib.Path("port").write_text(str(server.server_address[1]))
server.serve_forever()
END
cat > Client.java <<'END'
import java.io.*;
import java.net.Socket;
import java.nio.ByteBuffer;
public class Client {
    public static void main(String[] arguments) throws IOException {
        try (Socket socket = new Socket("127.0.0.1", Integer.parseInt(arguments[0]))) {
            socket.setTcpNoDelay(arguments[1].equals("immediate"));
            OutputStream output = socket.getOutputStream();
            DataInputStream input = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
            byte[] body = "price of product".repeat(20).getBytes();
            for (int call = 0; call < 36; call++) {
                output.write(ByteBuffer.allocate(4).putInt(body.length).array());
                output.write(body);
                input.readFully(new byte[input.readInt()]);
            }
        }
    }
}
END
javac Client.java
/usr/bin/python3 server.py </dev/null >server.log 2>&1 &
echo $! > server.process
attempts=0
until [ -s port ]; do
  attempts=$((attempts + 1)); [ "$attempts" -lt 150 ]; sleep 0.1
done
;;
bad)
java Client "$(cat port)" default
;;
good)
java Client "$(cat port)" immediate
;;
teardown)
if [ -s server.process ]; then
  server=$(cat server.process)
  kill "$server" 2>/dev/null || true
  attempts=0
  while kill -0 "$server" 2>/dev/null && [ "$attempts" -lt 50 ]; do attempts=$((attempts + 1)); sleep 0.1; done
fi
rm -rf "$2"
;;
esac
