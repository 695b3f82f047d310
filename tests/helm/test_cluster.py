import uuid

import pytest

from tests.helm.chart import CHART, EVERYTHING, GPU, helm, render
from tests.helm.cluster import ApiError, Cluster
from tests.kafka.waiting import until

pytestmark = pytest.mark.helm

# Long enough ago for minReadySeconds to have passed.
READY = {"type": "Ready", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}


class Site:
    """A namespace that enforces `restricted`, and a node of its own."""

    def __init__(self, cluster, gpus=0):
        self.api, self._kubeconfig = cluster.api, cluster.kubeconfig
        self.name = name = f"shop-{uuid.uuid4().hex[:8]}"
        self.pods_path = f"/api/v1/namespaces/{name}/pods"
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.api("POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
        until(lambda: self.api("GET", f"/api/v1/namespaces/{name}/serviceaccounts")["items"])
        taint = {"key": "nvidia.com/gpu", "effect": "NoSchedule"}
        node = {
            "metadata": {"name": name, "labels": {"site": name}},
            "spec": {"taints": [taint] if gpus else []},
            "status": {"capacity": {"cpu": 32, "memory": "64Gi", "pods": 9, taint["key"]: gpus}},
        }
        self.api("POST", "/api/v1/nodes", node)

    def helm(self, *arguments, values=()):
        values = [{"nodeSelector": {"site": self.name}}, *values]
        return helm(
            *arguments, "--namespace", self.name, values=values, kubeconfig=self._kubeconfig
        )

    def deploy(self, *values):
        self.helm("upgrade", "--install", "reviewlens", CHART, values=values)

    def pods(self, component="consumer"):
        query = f"labelSelector=app.kubernetes.io/component={component}"
        return self.api("GET", f"{self.pods_path}?{query}")["items"]

    def act_as_kubelet(self):
        """Report each scheduled pod as ready, and each one that is told to stop as gone."""
        pods = self.pods()
        for pod in pods:
            path = f"{self.pods_path}/{pod['metadata']['name']}"
            if "deletionTimestamp" in pod["metadata"] and "nodeName" in pod["spec"]:
                self.api("DELETE", f"{path}?gracePeriodSeconds=0")
            elif "nodeName" in pod["spec"] and pod["status"]["phase"] == "Pending":
                status = {"phase": "Running", "conditions": [READY]}
                self.api("PATCH", f"{path}/status", {"status": status})
        return pods

    def runs(self, bundle):
        """Whether both replicas, and no other pod, run with `bundle`."""
        variable = {"name": "REVIEWLENS_BUNDLE", "value": bundle}
        return [
            pod["status"]["phase"] == "Running" and variable in pod["spec"]["containers"][0]["env"]
            for pod in self.act_as_kubelet()
        ] == [True, True]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.start()
        runtime = {"metadata": {"name": "nvidia"}, "handler": "nvidia"}
        started.api("POST", "/apis/node.k8s.io/v1/runtimeclasses", runtime)
        yield started


@pytest.mark.parametrize(("device", "gpus"), [({}, 0), (GPU, 2)], ids=["cpu", "every GPU taken"])
def test_a_release_installs_rolls_out_a_new_setting_and_rolls_back(cluster, device, gpus):
    site = Site(cluster, gpus)
    site.deploy(device, {"replicas": 2})
    until(lambda: site.runs("starter"))
    site.deploy(device, {"replicas": 2, "settings": {"bundle": "shop/models@v2"}})
    until(lambda: site.runs("shop/models@v2"))
    site.helm("rollback", "reviewlens")
    until(lambda: site.runs("starter"))
    budget = f"/apis/policy/v1/namespaces/{site.name}/poddisruptionbudgets/reviewlens"
    until(lambda: site.api("GET", budget)["status"]["disruptionsAllowed"] == 1)


def test_a_surge_would_find_no_gpu(cluster):
    site, values = Site(cluster, gpus=2), [GPU, {"replicas": 2}]
    site.deploy(*values)
    until(lambda: site.runs("starter"))
    surge = {"maxSurge": 1, "maxUnavailable": 0}
    site.deploy(*values, {"rollingUpdate": surge, "settings": {"batch_size": 64}})
    until(lambda: "Insufficient nvidia.com/gpu" in str(site.pods()))


@pytest.mark.parametrize("device", [{}, GPU], ids=["cpu", "gpu"])
def test_every_option_installs_and_its_pods_are_admitted_under_restricted(cluster, device):
    site = Site(cluster)
    site.deploy(device, *EVERYTHING)
    until(lambda: site.pods() and site.pods("training"))
    [first] = site.pods("training")
    site.deploy(device, *EVERYTHING, {"training": {"name": "shop-2"}})
    until(lambda: [pod for pod in site.pods("training") if "/bundles/shop-2" in str(pod)])
    jobs = site.api("GET", f"/apis/batch/v1/namespaces/{site.name}/jobs")["items"]
    assert first["metadata"]["labels"]["job-name"] not in str(jobs)


def test_the_namespace_would_refuse_a_laxer_pod(cluster):
    site, pod = Site(cluster), render()["Deployment"]["spec"]["template"]
    pod["metadata"]["name"] = "by-hand"
    site.api("POST", f"{site.pods_path}?dryRun=All&fieldValidation=Strict", pod)
    del pod["spec"]["securityContext"]["seccompProfile"]
    with pytest.raises(ApiError, match="violates PodSecurity"):
        site.api("POST", f"{site.pods_path}?dryRun=All", pod)
