"""A real Kubernetes control plane on the loopback address. It has no kubelet: nothing runs."""

import json
import secrets
import ssl
import subprocess
from contextlib import ExitStack
from http.client import HTTPSConnection

import trustme

from tests.deploy.tools import TOOLS
from tests.kafka.waiting import free_ports, until

_CONTROLLERS = "deployment,replicaset,job,disruption,serviceaccount"
_OPERATORS = {
    "keda.sh/v1alpha1": ("ScaledObject", "TriggerAuthentication"),
    "monitoring.coreos.com/v1": ("ServiceMonitor", "PrometheusRule"),
}


class ApiError(Exception):
    """The API server refused a request."""


class Cluster(ExitStack):
    """etcd, the API server, the controllers and the scheduler, with their files in `folder`."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self._token, self._authority = folder, secrets.token_hex(), trustme.CA()
        self._port, self._etcd, self._peer = free_ports(3)
        self._tls = ssl.create_default_context(cadata=self._authority.cert_pem.bytes().decode())
        self._processes = {}
        self.kubeconfig = folder / "kubeconfig"

    def start(self):
        self._write_credentials()
        etcd = f"http://127.0.0.1:{self._etcd}"
        self._launch(
            "etcd",
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls=http://127.0.0.1:{self._peer}",
        )
        self._launch(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={self._port}",
            "--tls-cert-file=server.pem",
            "--tls-private-key-file=server.pem",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=tests",
            "--service-account-key-file=server.pem",
            "--service-account-signing-key-file=server.pem",
            "--service-cluster-ip-range=10.0.0.0/24",
            # It marks a new node as not ready until a kubelet reports.
            "--disable-admission-plugins=TaintNodesByCondition",
        )
        until(self._answers, 300)
        client = ("--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0")
        self._launch("kube-controller-manager", *client, f"--controllers={_CONTROLLERS}")
        self._launch("kube-scheduler", *client)
        for version, kinds in _OPERATORS.items():
            for kind in kinds:
                self._define(*version.split("/"), kind)

    def api(self, method, path, body=None):
        media = "merge-patch+json" if method == "PATCH" else "json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": f"application/{media}"}
        connection = HTTPSConnection("127.0.0.1", self._port, context=self._tls, timeout=120)
        try:
            connection.request(method, path, body and json.dumps(body), headers)
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        if response.status >= 400:
            raise ApiError(text)
        return json.loads(text) if text.startswith("{") else text

    def _answers(self):
        for name, process in self._processes.items():
            assert process.poll() is None, (self._folder / f"{name}.log").read_text()[-2000:]
        try:
            return self.api("GET", "/readyz")
        except (OSError, ApiError):
            return False

    def _launch(self, name, *flags):
        with (self._folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                [TOOLS / name, *flags], cwd=self._folder, env={}, stdout=log, stderr=log
            )
        self._processes[name] = process
        self.callback(process.wait)
        self.callback(process.kill)

    def _write_credentials(self):
        certificate = self._authority.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(self._folder / "server.pem")
        self._authority.cert_pem.write_to_path(self._folder / "ca.pem")
        (self._folder / "tokens.csv").write_text(f"{self._token},tests,tests,system:masters\n")
        server = {"server": f"https://127.0.0.1:{self._port}", "certificate-authority": "ca.pem"}
        config = {
            "clusters": [{"name": "tests", "cluster": server}],
            "users": [{"name": "tests", "user": {"token": self._token}}],
            "contexts": [{"name": "tests", "context": {"cluster": "tests", "user": "tests"}}],
            "current-context": "tests",
        }
        self.kubeconfig.write_text(json.dumps(config))

    def _define(self, group, version, kind):
        """A stand-in for an operator's definition, which takes any fields."""
        plural = f"{kind.lower()}s"
        schema = {
            "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        }
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        }
        self.api(
            "POST",
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
            {"metadata": {"name": f"{plural}.{group}"}, "spec": spec},
        )
