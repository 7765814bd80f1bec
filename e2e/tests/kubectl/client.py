"""Uses the official Python client, which refuses an object that lacks a required field."""

import sys

sys.path.insert(0, f"{sys.argv[1]}/python")
from kubernetes import client, config, watch  # noqa: E402

config.load_kube_config()
core = client.CoreV1Api()
for api in [core, client.AppsV1Api(), client.BatchV1Api(), client.DiscoveryV1Api(), client.EventsV1Api(),
            client.PolicyV1Api(), client.RbacAuthorizationV1Api(), client.ApiextensionsV1Api()]:
    for name in dir(api):
        if name.startswith("list_") and not name.startswith("list_namespaced") and not name.endswith("http_info"):
            getattr(api, name)()

pods = core.list_namespaced_pod("default", label_selector="app=web", field_selector="status.phase=Running")
print(len(pods.items), "running pods")

core.create_namespaced_config_map("default", client.V1ConfigMap(metadata=client.V1ObjectMeta(name="note")))
core.delete_namespaced_config_map("note", "default")
since = pods.metadata.resource_version
for event in watch.Watch().stream(core.list_namespaced_config_map, "default", resource_version=since, timeout_seconds=1):
    print(event["type"], event["object"].metadata.name)
