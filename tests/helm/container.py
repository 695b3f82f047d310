"""What a kubelet would hand a rendered container, laid out in a folder."""

from tests.helm.chart import container_of, pod_of


class Container:
    """`secrets` maps a Secret's name to its keys, and `claims` a claim's name to a folder."""

    def __init__(self, workload, folder, secrets=None, claims=None):
        self._folder, self._secrets, self._claims = folder, secrets, claims
        self.spec = container_of(workload)
        self._mounts = {mount["name"]: mount["mountPath"] for mount in self.spec["volumeMounts"]}
        for volume in pod_of(workload)["volumes"]:
            self._mount(volume, folder / self._mounts[volume["name"]].lstrip("/"))
        self.command = [self._moved(word) for word in self.spec["command"] + self.spec["args"]]
        self.variables = {entry["name"]: self._value(entry) for entry in self.spec["env"]}

    def probe(self, kind):
        """The port and path of a probe."""
        request = self.spec[f"{kind}Probe"]["httpGet"]
        ports = {port["name"]: port["containerPort"] for port in self.spec["ports"]}
        return ports[request["port"]], request["path"]

    def _mount(self, volume, path):
        if claim := volume.get("persistentVolumeClaim"):
            path.symlink_to(self._claims[claim["claimName"]])
            return
        path.mkdir()
        for source in volume.get("projected", {}).get("sources", []):
            secret = source["secret"]
            for item in secret["items"]:
                (path / item["path"]).write_text(self._secrets[secret["name"]][item["key"]])

    def _value(self, entry):
        if "value" in entry:
            return self._moved(entry["value"])
        secret = entry["valueFrom"]["secretKeyRef"]
        return self._secrets[secret["name"]][secret["key"]]

    def _moved(self, text):
        mounted = any(f"{text}/".startswith(f"{path}/") for path in self._mounts.values())
        return f"{self._folder}{text}" if mounted else text
