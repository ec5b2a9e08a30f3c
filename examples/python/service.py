"""A Signalbox task in Python, with only the standard library.

    SCORER_SECRET=whsec_... python3 service.py [port]
"""

import base64
import hashlib
import hmac
import json
import os
import sys
import threading
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = base64.b64decode(os.environ["SCORER_SECRET"].strip().removeprefix("whsec_"))
MAX_AGE_SECONDS = 300
MAX_BODY_BYTES = 1024 * 1024


def is_signed(headers, body):
    """Checks the signature and its age, as the Standard Webhooks specification says."""
    timestamp = headers.get("webhook-timestamp", "")
    if not timestamp.isdecimal() or abs(time.time() - float(timestamp)) > MAX_AGE_SECONDS:
        return False
    signed = f"{headers.get('webhook-id', '')}.{timestamp}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(KEY, signed, hashlib.sha256))
    return any(hmac.compare_digest(each.encode(), expected) for each in headers.get("webhook-signature", "").split())


def score(payload, attempt):
    """The work. `failures` and `seconds` are there to try a retry and a kill with."""
    if attempt <= payload.get("failures", 0):
        raise RuntimeError("the model is not loaded yet")
    time.sleep(payload.get("seconds", 0))
    return {"id": payload.get("id"), "words": len(payload["text"].split())}


def score_and_call_back(payload, attempt, url):
    try:
        result = score(payload, attempt)
    except Exception as error:
        result = {"signalbox-error": str(error)}
    request = urllib.request.Request(url, json.dumps(result).encode(), {"content-type": "application/json"})
    # The console may be restarting. A 4xx is final: the job has ended, or has had its answer.
    for wait in (0, 1, 5, 30, 120):
        time.sleep(wait)
        try:
            return urllib.request.urlopen(request, timeout=30).close()
        except OSError as error:
            if isinstance(error, urllib.error.HTTPError) and error.code < 500:
                return


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or float(length) > MAX_BODY_BYTES:
            return self.reply(413, {"error": "expected a content-length of at most 1 MiB"})
        body = self.rfile.read(int(length))
        if not is_signed(self.headers, body):
            return self.reply(401, {"error": "the signature is wrong or too old"})
        payload = json.loads(body)
        if not isinstance(payload, dict) or not isinstance(payload.get("text"), str):
            return self.reply(422, {"error": "text: expected a string"})

        # Scoring twice does no harm. Work that must happen once would store this id with its effects.
        attempt = int(self.headers.get("signalbox-attempt", "1"))
        print(f"Attempt {attempt} at {self.headers['webhook-id']}", flush=True)
        if payload.get("later"):
            url = self.headers["signalbox-callback"]
            threading.Thread(target=score_and_call_back, args=(payload, attempt, url), daemon=True).start()
            return self.reply(202, {})
        try:
            self.reply(200, score(payload, attempt))
        except Exception as error:
            self.reply(500, {"error": str(error)})

    def reply(self, status, value):
        body = json.dumps(value).encode()
        try:
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # The job was killed, or has timed out.


class Server(ThreadingHTTPServer):
    # Signalbox may start hundreds of jobs at once, and the default backlog is 5.
    request_queue_size = 1024


if __name__ == "__main__":
    server = Server(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8000), Handler)
    print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
