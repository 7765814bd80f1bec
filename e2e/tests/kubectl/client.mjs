// Uses the official JavaScript client.

import { createRequire } from "node:module";

const path = createRequire(`${process.argv[2]}/javascript/`).resolve("@kubernetes/client-node");
const { CoreV1Api, KubeConfig, Watch } = await import(path);

const config = new KubeConfig();
config.loadFromDefault();
const core = config.makeApiClient(CoreV1Api);
const namespace = "default";

const pods = await core.listNamespacedPod({ namespace, labelSelector: "app=web", fieldSelector: "status.phase=Running" });
console.log(pods.items.length, "running pods");

const show = (type, object) => console.log(type, object.metadata.name);
const options = { resourceVersion: pods.metadata.resourceVersion, timeoutSeconds: 3 };
const watched = new Promise((done) => new Watch(config).watch(`/api/v1/namespaces/${namespace}/configmaps`, options, show, done));
await core.createNamespacedConfigMap({ namespace, body: { metadata: { name: "note" } } });
await core.deleteNamespacedConfigMap({ namespace, name: "note" });
await watched;
