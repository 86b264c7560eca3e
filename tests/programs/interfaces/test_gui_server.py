"""Whom the web interface's server answers, and with what."""

import http.client
import json
import shutil
import signal
import time
import unittest
from pathlib import Path
from urllib.parse import urlsplit

from harness import FAILURE, ROOT, CommandTest

LOST_UPDATE = ROOT / "examples/programs/lost-update.c"
ROUTES = ["state", "rows?count=5", "timeline", "texts", "diagram", "source"]


class ServerTest(CommandTest):
    def serve(self, *arguments):
        self.server = self.start("gui", *arguments)
        address = urlsplit(self.server.stdout.readline().strip())
        self.port, self.token = address.port, address.query.removeprefix("token=")

    def fetch(self, path, body=None, **headers):
        headers = {"X-Baton-Token": self.token, "Content-Type": "application/json", **headers}
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        self.addCleanup(connection.close)
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()

    def get(self, route):
        return json.loads(self.fetch(f"/api/{route}")[1])

    def ask(self, name, **details):
        return json.loads(self.fetch("/api/request", json.dumps({"name": name, **details}))[1])


class Guards(ServerTest):
    def test_it_listens_on_loopback_only(self):
        self.serve(LOST_UPDATE)
        tables = "".join(path.read_text() for path in Path("/proc/net").glob("tcp*"))
        entries = [line.split() for line in tables.splitlines()]
        own = {one[1] for one in entries if one[1].endswith(f":{self.port:04X}") and one[3] == "0A"}
        self.assertEqual(own, {f"0100007F:{self.port:04X}"})

    def test_every_request_needs_the_token(self):
        self.serve(LOST_UPDATE)
        self.assertEqual(self.fetch(f"/?token={self.token}")[0], 200)

        for token in ("", self.token[:-1], self.token + "0", "0" * 32):
            self.assertEqual(self.fetch(f"/?token={token}")[0], 403)
            wrong = {"X-Baton-Token": token}
            self.assertEqual(self.fetch("/api/request", '{"name": "run"}', **wrong)[0], 403)
            for route in ROUTES:
                self.assertEqual(self.fetch(f"/api/{route}", **wrong)[0], 403)

        first = self.token
        self.serve(LOST_UPDATE)
        self.assertRegex(self.token, "^[0-9a-f]{32}$")
        self.assertNotEqual(self.token, first)

    def test_host_and_origin(self):
        self.serve(LOST_UPDATE)
        for host in ("localhost:9000", "127.0.0.1", "[::1]:80"):
            self.assertEqual(self.fetch("/api/state", Host=host, Origin=f"http://{host}")[0], 200)
        for host in ("example.test", "localhost.example.test:80", "localhost:1@example.test", ""):
            self.assertEqual(self.fetch("/api/state", Host=host)[0], 403)
        for origin in ("http://example.test", "null", "http://127.0.0.1:1"):
            self.assertEqual(self.fetch("/api/request", '{"name": "run"}', Origin=origin)[0], 403)

    def test_malformed_requests_do_no_harm(self):
        self.serve(LOST_UPDATE)
        for body in ("{", "[]", '{"name": "x"}', '{"name": "select"}', "[" * 30000,
                     '{"name": "select", "row": -1}', '{"name": "switch", "context": 70000}'):
            self.assertEqual(self.fetch("/api/request", body)[0], 400, body[:40])

        large = 4000000000
        for name, key in (("reveal", "record"), ("reveal-call", "call"), ("swap", "item"),
                          ("delete", "item"), ("open", "number"), ("compare", "number")):
            self.assertTrue(self.ask(name, **{key: large})["state"]["message"]["error"], name)
        for route in (f"rows?first={large}&count=5", "rows?other=1&count=5"):
            self.assertEqual(self.get(route), [])
        self.assertEqual(self.get("timeline?other=1")["stretches"], [])

    def test_a_port_that_is_taken(self):
        self.serve(LOST_UPDATE)
        self.assertIn("cannot listen", self.refusal("gui", LOST_UPDATE, "--port", self.port))

    def test_it_ends_on_a_signal(self):
        self.serve(LOST_UPDATE)
        self.server.send_signal(signal.SIGTERM)
        self.assertEqual(self.server.wait(), -signal.SIGTERM)

    def test_the_test_inherits_nothing_of_the_server(self):
        test = self.write("heir.c", """
            #include <signal.h>
            #include <stdio.h>
            #include <sys/socket.h>
            int main(void) {
                int sockets = 0;
                for (int number = 3; number < 200; number++) {
                    struct sockaddr address = {0};
                    getsockname(number, &address, &(socklen_t){sizeof address});
                    sockets += address.sa_family == AF_INET;
                }
                printf("%d %d", sockets, signal(SIGPIPE, SIG_DFL) == SIG_IGN);
            }
        """)
        self.serve(test)
        self.ask("reload")
        while self.get("state")["pane"]["result"]["number"] < 2:
            time.sleep(0.02)
        self.assertEqual(self.get("texts")["output"], "0 0")


class Sources(ServerTest):
    def saved_run(self):
        self.source = Path(shutil.copy(LOST_UPDATE, self.folder))
        return self.json("explore", self.source, status=FAILURE)["failures"][0]["run"]

    def test_no_file_can_be_asked_for_by_name(self):
        self.write("secret.c", "secret")
        self.serve(self.saved_run())
        self.assertEqual(self.get("source?file=secret.c")["file"], "lost-update.c")
        for path in ("/secret.c", "/api/source/secret.c", "/../secret.c"):
            self.assertIn(self.fetch(path)[0], (400, 404))

    def test_a_file_that_is_no_longer_the_run_s_is_not_served(self):
        run = self.saved_run()
        self.source.write_text("secret")
        self.serve(run)
        self.assertEqual(self.get("source")["lines"], {})
        self.assertIn("has changed", self.get("source")["remark"])

    def test_source_that_has_moved(self):
        run = self.saved_run()
        (self.folder / "tree").mkdir()
        moved = self.source.rename(self.folder / "tree/lost-update.c")
        self.serve(run)
        self.assertIn("--source DIR", self.get("source")["remark"])

        self.serve(run, "--source", "tree")
        source = self.get("source")
        self.assertEqual((source["lines"]["3"], source["remark"]), ("#include <assert.h>", ""))

        moved.write_text("edited")
        self.serve(run, "--source", "tree")
        self.assertIn("differs", self.get("source")["remark"])

    def test_runs_of_earlier_releases_open(self):
        for run in sorted((ROOT / "tests/formats").glob("*.run")):
            self.serve(run)
            self.assertTrue(any(row["communicates"] for row in self.get("rows?count=100")))
            self.assertIn("<!doctype html>", self.baton("show", run, "--format", "html").stdout)


if __name__ == "__main__":
    unittest.main()
