"""Asks the real kube-scheduler whether a pod may go to one node.

An extender runs after all the scheduler's own filters. This one lets only the wanted node through, so the pod is bound
there if every filter accepts it, and nowhere otherwise.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from rig.builders import pod
from rig.cluster import condition, name_of
from tools.cluster.api import Object
from tools.cluster.control_plane import ControlPlane

SCHEDULER = "judge"
WANTED_NODE = "test.stowage.dev/node"


class Judge:
    def __init__(self, plane: ControlPlane) -> None:
        self._plane = plane
        self._offered: dict[str, set[str]] = {}  # by generateName: the nodes that passed the scheduler's filters

    def __enter__(self) -> Self:
        offered = self._offered

        class Extender(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self) -> None:
                call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                offered[call["Pod"]["metadata"]["generateName"]] = set(call["NodeNames"])
                wanted = call["Pod"]["metadata"]["annotations"][WANTED_NODE]
                reply = json.dumps({"NodeNames": [name for name in call["NodeNames"] if name == wanted]}).encode()
                self.send_response_only(200)
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Extender)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{self._server.server_port}"
        extender = {"urlPrefix": url, "filterVerb": "filter", "nodeCacheCapable": True, "httpTimeout": "2m"}
        self._scheduler = self._plane.start_scheduler(SCHEDULER, [extender])
        return self

    def __exit__(self, *_: object) -> None:
        self._scheduler.kill()
        self._server.shutdown()
        self._server.server_close()

    def objection(self, manifest: Object, node: str) -> str | None:
        """Creates the pod and sees it bound to the node. If the scheduler will not, deletes it and says why."""
        api, metadata = self._plane.api, manifest["metadata"]
        # A new name each time, or a late verdict on an earlier attempt could be written on this one.
        metadata = metadata | {"name": "", "generateName": metadata["name"] + "-"}
        metadata["annotations"] = metadata["annotations"] | {WANTED_NODE: node}
        seen = api.create(manifest | {"metadata": metadata, "spec": manifest["spec"] | {"schedulerName": SCHEDULER}})
        name, namespace = name_of(seen), seen["metadata"]["namespace"]

        def has_verdict() -> bool:
            seen.update(api.get("pods", name, namespace) or {})
            return "nodeName" in seen["spec"] or condition(seen, "PodScheduled").get("reason") == "Unschedulable"

        self._scheduler.wait_for(has_verdict, pause=0.005)
        if "nodeName" in seen["spec"]:
            assert seen["spec"]["nodeName"] == node
            return None
        api.delete("pods", name, namespace, at_once=True)
        return condition(seen, "PodScheduled")["message"].partition(" preemption:")[0]

    def nodes_that_take(self, manifest: Object) -> set[str]:
        """Those that pass the scheduler's filters. The pod is bound to none."""
        self._offered.clear()
        self.objection(manifest, "none")
        return self._offered.get(name_of(manifest) + "-", set())

    def catch_up(self, **needs: object) -> None:
        """Waits until the scheduler knows every node as it now is, so that no objection is out of date.

        `needs` go into the spec of a pod that every node must take.
        """
        nodes = self._plane.api.list("nodes")
        taints = {taint["key"] for node in nodes for taint in node["spec"].get("taints", [])}
        probe = pod("probe", cpu="0", memory="0", tolerations=[{"key": key, "operator": "Exists"} for key in taints])
        probe["spec"] |= needs
        names = set(map(name_of, nodes))
        self._scheduler.wait_for(lambda: self.nodes_that_take(probe) == names)
