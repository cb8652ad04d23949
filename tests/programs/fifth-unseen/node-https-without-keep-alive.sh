#!/bin/sh
# Cause: An HTTPS client has keep-alive off, so every request opens a connection and shakes hands again.
# Fix: Turn keep-alive on in the agent.
# Packages: nodejs nginx openssl
# Mechanism: connection_churn
set -eu
mkdir -p "$2"; cd "$2"
case $1 in
setup)
openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=localhost -days 30 2>/dev/null
cat > nginx.conf <<END
daemon off;
pid $PWD/nginx.process;
events {}
http {
    access_log off;
    client_body_temp_path $PWD/body; proxy_temp_path $PWD/proxy; fastcgi_temp_path $PWD/fastcgi;
    uwsgi_temp_path $PWD/uwsgi; scgi_temp_path $PWD/scgi;
    server {
        listen unix:$PWD/server.socket ssl;
        ssl_certificate $PWD/certificate.pem; ssl_certificate_key $PWD/key.pem;
        location / { return 200 '{"stock": 12}'; }
    }
}
END
cat > client.js <<'END'
const https = require('https');
const authority = require('fs').readFileSync('certificate.pem');
const agent = new https.Agent({ keepAlive: process.argv[2] === 'reuse', maxSockets: 8, ca: authority });
const stock = product => new Promise((resolve, reject) => {
  https.get({ agent, socketPath: 'server.socket', path: `/stock/${product}` }, response => {
    let body = '';
    response.on('data', chunk => { body += chunk; }).on('end', () => resolve(JSON.parse(body).stock));
  }).on('error', reject);
});
let nextProduct = 0, total = 0;
async function worker() {
  while (nextProduct < 1100) { const count = await stock(nextProduct++); total += count; }
}
Promise.all(Array.from({ length: 8 }, worker)).then(() => { console.log(total); agent.destroy(); });
END
/usr/sbin/nginx -p "$PWD" -c nginx.conf -e stderr </dev/null >server.log 2>&1 &
echo $! > server.process
attempts=0
until [ -S server.socket ]; do
  attempts=$((attempts + 1)); [ "$attempts" -lt 150 ]; sleep 0.1
done
;;
bad)
node client.js fresh
;;
good)
node client.js reuse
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
