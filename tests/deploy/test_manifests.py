"""The chart and the compose file: accepted by the real tools, and their commands run as local processes."""

import base64
import json
import re
import shutil
import ssl
import sys

import boto3
import grpc
import numpy as np
import pytest
import yaml
from grpc_health.v1 import health_pb2, health_pb2_grpc

import proofmill
from tests.circuits import DEMO
from tests.conftest import ROOT
from tests.deploy.chart import CHART, helm, rendered
from tests.json_api import JsonApi
from tests.processes import free_address, output_of, program, scrape
from tests.tickets import transferred

pytestmark = pytest.mark.integration

PROOFMILL = sys.executable, "-m", "proofmill_server"
EVERYTHING = {
    "store": {"url": "s3://keys/prod"},
    "serviceAccount": {"annotations": {"eks.amazonaws.com/role-arn": "arn:aws:iam::1:role/proofmill"}},
    "env": {"PROOFMILL_MAX_QUEUED_BYTES": 300_000_000},
    "scheduler": {"env": {"PROOFMILL_FALLBACK": "cpu"}},
    "pools": {
        "spot": {
            "nodeSelector": {"karpenter.sh/capacity-type": "spot"},
            "tolerations": [{"key": "spot", "operator": "Exists"}],
            "cacheVolume": {"persistentVolumeClaim": {"claimName": "cache"}},
            "autoscaling": {"enabled": True},
            "runtimeClassName": "nvidia",
        }
    },
    "autoscaling": {"prometheusUrl": "http://prometheus:9090"},
    "monitoring": {"serviceMonitor": True, "prometheusRule": True, "dashboards": True},
}


def kubectl(*arguments, applying=None):
    return output_of(program("kubectl"), "--warnings-as-errors", *arguments, stdin=applying and json.dumps(applying))


def definition(group, version, kind):
    """It takes any fields. The real ones are their operators' to ship."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": f"{kind.lower()}s"}}
    spec["versions"] = [{"name": version, "served": True, "storage": True, "schema": schema}]
    head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    return {**head, "metadata": {"name": f"{kind.lower()}s.{group}"}, "spec": spec}


def test_helm_installs_into_a_restricted_namespace(kubernetes, tmp_path):
    kubectl("create", "namespace", "proving")
    kubectl(
        "label",
        "namespace",
        "proving",
        *(f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")),
    )
    helm("install", "mill", CHART, values={"store": {"existingClaim": "keys"}})
    credentials = kubectl("get", "secret", "mill-proofmill-credentials", "-o", "jsonpath={.data}")

    for kind in ("ServiceMonitor", "PrometheusRule"):
        kubectl("apply", "-f-", applying=definition("monitoring.coreos.com", "v1", kind))
    kubectl("apply", "-f-", applying=definition("keda.sh", "v1alpha1", "ScaledObject"))
    runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "nvidia"}}
    kubectl("apply", "-f-", applying={**runtime, "handler": "nvidia"})
    kubectl("wait", "--for=condition=established", "crd", "--all")
    helm("upgrade", "mill", CHART, values=EVERYTHING)
    assert kubectl("get", "secret", "mill-proofmill-credentials", "-o", "jsonpath={.data}") == credentials

    # No controller runs, so the pods that the Deployments would make are offered by hand.
    deployments = json.loads(kubectl("get", "deployments", "-o", "json"))["items"]
    pods = {deployment["metadata"]["name"]: deployment["spec"]["template"]["spec"] for deployment in deployments}
    for name, pod in pods.items():
        kubectl("apply", "-f-", applying={"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": pod})
    spot = pods["mill-proofmill-spot-worker"]
    assert len(pods) == 3
    assert (spot["containers"][0]["resources"]["limits"]["nvidia.com/gpu"], spot["tolerations"][0]["key"]) == (
        "1",
        "spot",
    )

    (scaler,) = json.loads(kubectl("get", "scaledobjects", "-o", "json"))["items"]
    (rules,) = json.loads(kubectl("get", "prometheusrules", "-o", "json"))["items"]
    rules["spec"]["groups"][0]["rules"].append(
        {"record": "scaled", "expr": scaler["spec"]["triggers"][0]["metadata"]["query"]}
    )
    (tmp_path / "rules.yml").write_text(yaml.safe_dump(rules["spec"]))
    output_of(program("promtool"), "check", "rules", tmp_path / "rules.yml")


def pod_of(objects, deployment):
    """A Deployment's pod, its container and that container's variables."""
    pod = objects["Deployment", f"proofmill-{deployment}"]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    return pod, container, {variable["name"]: variable["value"] for variable in container["env"]}


@pytest.mark.parametrize(("given", "seconds"), [({}, 10), ({"preStopSeconds": 45}, 45), ({"preStopSeconds": 0}, 0)])
def test_a_scheduler_outlasts_its_endpoint_and_still_has_time_to_drain(given, seconds):
    objects = rendered({"scheduler": given, "drainSeconds": 30})
    pod, container, variables = pod_of(objects, "scheduler")
    assert container["lifecycle"]["preStop"]["exec"]["command"] == ["sleep", str(seconds)]
    assert (pod["terminationGracePeriodSeconds"], variables["PROOFMILL_DRAIN_SECONDS"]) == (seconds + 30 + 20, "30")
    pod, container, _ = pod_of(objects, "default-worker")
    assert (pod["terminationGracePeriodSeconds"], container.get("lifecycle")) == (30 + 20, None)


def test_the_transfer_port_is_open_to_those_who_may_call_the_schedulers():
    clients = [{"namespaceSelector": {"matchLabels": {"team": "provers"}}}]
    values = {"networkPolicy": {"clients": clients}, "credentials": {"mutualTls": True}}
    objects = rendered(values | {"scheduler": {"http": {"enabled": True}}})

    def peers(role):
        rules = objects["NetworkPolicy", f"proofmill-{role}"]["spec"]["ingress"]
        return {port["port"]: rule.get("from") for rule in rules for port in rule["ports"]}

    assert (
        peers("worker")[50052]
        == peers("scheduler")[50051]
        == peers("scheduler")[50050]
        == peers("scheduler")[8443]
        == clients
        != peers("worker")[50051]
    )
    assert 50052 not in peers("scheduler")
    assert pod_of(objects, "default-worker")[2]["PROOFMILL_TRANSFER_MUTUAL_TLS"] == "true"


def test_each_pool_has_its_own_image_and_runtime():
    amd = {"backend": "opencl", "gpuResource": "amd.com/gpu", "image": "registry/rocm:1", "runtimeClassName": ""}
    objects = rendered({"workerDefaults": {"runtimeClassName": "nvidia"}, "pools": {"amd": amd}})
    pods = [pod_of(objects, name) for name in ("default-worker", "amd-worker", "scheduler")]
    assert [pod.get("runtimeClassName") for pod, _, _ in pods] == ["nvidia", None, None]
    version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
    images = [f"proofmill:{version}-cuda", "registry/rocm:1", f"proofmill:{version}-cpu"]
    assert [container["image"] for _, container, _ in pods] == images


def test_nvidias_driver_caches_on_a_volume():
    _, container, variables = pod_of(rendered({}), "default-worker")
    assert {"name": "cache", "mountPath": "/cache"} in container["volumeMounts"]
    assert variables["CUDA_CACHE_PATH"] == "/cache/nvidia"
    assert "cache" in [volume["source"] for volume in compose("deploy/compose.gpu.yml")["service"]["volumes"]]
    assert "CUDA_CACHE_PATH=/cache/nvidia" in (ROOT / "deploy/Dockerfile").read_text()


def test_the_drivers_version_is_stated_wherever_a_gpu_is_deployed():
    (major,) = re.findall(r"^ARG CUDA=(\d+)", (ROOT / "deploy/Dockerfile").read_text(), re.MULTILINE)
    version = {"12": 525, "13": 580}[major]  # the first driver of each, from NVIDIA's release notes
    for file in ROOT / "docs/deployment.md", ROOT / "deploy/compose.gpu.yml", CHART / "values.yaml":
        assert f"driver {version} or later" in file.read_text()


def test_the_first_releases_values_give_the_same_objects(tmp_path):
    """`helm upgrade --reuse-values` renders the new templates with the old chart's defaults."""
    shutil.copytree(CHART, chart := tmp_path / "chart")
    shutil.copy(ROOT / "tests/deploy/values-0.1.0.yaml", chart / "values.yaml")
    values = {**EVERYTHING, "credentials": {"existingSecret": "ours"}}  # pragma: allowlist secret
    assert helm("template", "mill", chart, values=values) == helm("template", "mill", CHART, values=values)


class Container:
    """Moves a container's ports to loopback, and its mounts into a folder."""

    def __init__(self, root, arguments, environment, mounts, names=()):
        self.ports = {}
        moved = "|".join(mount for mount in mounts if mount != "/tmp")

        def local(text):
            if text == "50050":  # the call port
                return free_address().rpartition(":")[2]
            text = re.sub(r"0\.0\.0\.0:(\d+)", lambda found: self.ports.setdefault(found[1], free_address()), text)
            return dict(names).get(text) or re.sub(rf"^(file:)?({moved})", rf"\1{root}\2", text)

        self.command = [*PROOFMILL, *map(local, arguments)]
        self.environment = {name: local(value) for name, value in environment.items()}

    def start(self, processes):
        processes.await_serving(process := processes.start(*self.command, env=self.environment))
        assert "is no setting" not in processes.log(process)


def prove_through(container, token, ca):
    with proofmill.Client(container.ports["50051"], token=token, tls=ca, timeout=200) as mill:
        key = mill.groth16.upload(DEMO / "factors.zkey")
        assert mill.groth16.verify(key, mill.groth16.prove(key, DEMO / "factors.wtns"))
        assert mill.field("babybear").sum(np.ones(1 << 20, np.uint32)).to_int() == 1 << 20
    assert 'proofmill_calls_total{code="OK",method="Groth16/Prove"} 1' in scrape(container.ports["9464"])
    with proofmill.Client(container.ports["50051"], tls=ca) as stranger, pytest.raises(proofmill.Unauthenticated):
        stranger.devices()


def test_the_charts_commands_give_a_proof(processes, minio, tmp_path):
    http = {"enabled": True, "origins": ["https://a.example", "https://b.example"]}
    objects = rendered({"workerDefaults": {"backend": "cpu"}, "scheduler": {"http": http}})
    files = {name: base64.b64decode(text) for name, text in objects["Secret", "proofmill-credentials"]["data"].items()}

    def start(deployment, names=()):
        pod, root = objects["Deployment", deployment]["spec"]["template"]["spec"], tmp_path / deployment
        (root / "credentials").mkdir(parents=True)
        for item in next(volume["secret"]["items"] for volume in pod["volumes"] if "secret" in volume):
            (root / "credentials" / item["path"]).write_bytes(files[item["key"]])
        (spec,) = pod["containers"]
        mounts, variables = [m["mountPath"] for m in spec["volumeMounts"]], {v["name"]: v["value"] for v in spec["env"]}
        (container := Container(root, spec["args"], variables, mounts, names)).start(processes)
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            with grpc.insecure_channel(container.ports[str(spec[probe]["grpc"]["port"])]) as channel:
                assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1
        return container

    worker = start("proofmill-default-worker")
    scheduler = start("proofmill-scheduler", {"proofmill-workers.proving.svc:50051": worker.ports["50051"]})
    prove_through(scheduler, files["tokens"].decode(), files["ca.crt"])
    trust = ssl.create_default_context(cadata=files["ca.crt"].decode())
    api = JsonApi(scheduler.ports["8443"], token=files["tokens"].decode(), tls=trust)
    assert len(api("GET artifacts", Origin="https://b.example").ok["artifacts"]) == 1
    assert {"name": "https", "port": 443, "targetPort": "https"} in objects["Service", "proofmill"]["spec"]["ports"]
    assert transferred(worker.ports["9464"]) == {("upload", "http"): 4 << 20}
    assert 'operation="groth16.prove"' in scrape(worker.ports["9464"])

    scaler = rendered(EVERYTHING)["ScaledObject", "proofmill-spot-worker"]
    queries = " ".join(trigger["metadata"]["query"] for trigger in scaler["spec"]["triggers"])
    exported = scrape(worker.ports["9464"]) + scrape(scheduler.ports["9464"])
    assert set(re.findall(r"proofmill_\w+", queries)) <= set(re.findall(r"^proofmill_\w+", exported, re.MULTILINE))


def compose(*files):
    flags = [f"--file={ROOT / file}" for file in ("docker-compose.yml", *files)]
    return json.loads(output_of(program("docker-compose"), *flags, "config", "--format=json"))["services"]


def test_compose_never_takes_the_cpus_image_for_the_gpus():
    """`up` builds only if no image has the name, which is PROJECT-SERVICE unless the file gives one."""
    services = [*compose().items(), *compose("deploy/compose.gpu.yml").items()]
    built = {(s.get("image", f"proofmill-{name}"), s["build"]["target"]) for name, s in services if "build" in s}
    assert len(built) == len(dict(built)) == 3


def test_the_compose_files_commands_give_a_proof(processes, tmp_path):
    services, stages = compose(), re.findall(r" AS (\S+)", (ROOT / "deploy/Dockerfile").read_text())
    assert {
        services["service"]["build"]["target"],
        compose("deploy/compose.gpu.yml")["service"]["build"]["target"],
    } <= set(stages)
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {"127.0.0.1"}
    assert all((ROOT / v["source"]).exists() for s in services.values() for v in s["volumes"] if v["type"] == "bind")

    first, service = (
        Container(
            tmp_path, spec["command"], spec.get("environment", {}), [volume["target"] for volume in spec["volumes"]]
        )
        for spec in (services["credentials"], services["service"])
    )
    output_of(*first.command)
    service.environment["PROOFMILL_BACKEND"] = "cpu"
    service.start(processes)
    prove_through(service, (tmp_path / "credentials/tokens").read_text(), tmp_path / "credentials/ca.crt")
    assert transferred(service.ports["9464"]) == {("upload", "http"): 4 << 20}
    assert ("50052", 50052) in [(port["published"], port["target"]) for port in services["service"]["ports"]]
    assert len((tmp_path / services["grafana"]["environment"]["GF_SECURITY_ADMIN_PASSWORD__FILE"][1:]).read_text()) > 32


def test_the_iam_policy_allows_all_that_the_store_does(processes, minio, tmp_path, monkeypatch):
    """MinIO evaluates a session policy as S3 would."""
    text = (ROOT / "deploy/iam-policy.json").read_text().replace("BUCKET", "keys").replace("PREFIX", "prod")
    policy = json.loads(text)
    policy["Statement"] = [s for s in policy["Statement"] if s["Action"][0].startswith("s3:")]
    sts = boto3.Session().client("sts", endpoint_url=minio.meta.endpoint_url)
    role = sts.assume_role(RoleArn="arn:minio:iam:::role/any", RoleSessionName="test", Policy=json.dumps(policy))
    for variable, key in (
        ("ACCESS_KEY_ID", "AccessKeyId"),
        ("SECRET_ACCESS_KEY", "SecretAccessKey"),
        ("SESSION_TOKEN", "SessionToken"),
    ):
        monkeypatch.setenv(f"AWS_{variable}", role["Credentials"][key])
    with proofmill.local(
        "cpu", store="s3://keys/prod", store_cache_limit=0, memory_limit="64MiB", table_share=0
    ) as mill:
        group = mill.group("bn254.g1")
        first, _ = (group.upload(bytes(count << 20), name=f"zeros-{count}") for count in (20, 30))
        assert group.sum(first).xy is None
        mill.artifacts.delete(first)
        assert [artifact.names for artifact in mill.artifacts.list()] == [("zeros-30",)]
    with (
        proofmill.local("cpu", store="s3://keys/other") as mill,
        pytest.raises(proofmill.Internal, match="AccessDenied"),
    ):
        mill.group("bn254.g1").upload([None])
