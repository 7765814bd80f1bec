//! SeaweedFS's S3 server, in a namespace of its own.

use anyhow::{Context, Result};
use quorate_e2e::{Namespace, eventually};
use serde_json::{Value, json};

/// It also has MariaDB, `age` and `zstd`.
pub(crate) const IMAGE: &str = "quorate.invalid/seaweedfs:e2e";
const POD: &str = "s3";
const ACCESS_KEY: &str = "tester";
const SECRET_KEY: &str = "the-secret-of-the-tester";
/// Only its S3 port can be reached from outside the pod.
const SERVE: &str = r#"
    mkdir /tmp/data && echo "$1" > /tmp/s3.json && age-keygen -o /tmp/key && age-keygen -o /tmp/other-key
    exec weed server -dir=/tmp/data -ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=1024 \
        -volume.max=100 -s3 -s3.ip.bind=0.0.0.0 -s3.config=/tmp/s3.json -s3.port.iceberg=0"#;

pub(crate) struct Storage<'a>(&'a Namespace);

impl<'a> Storage<'a> {
    /// Starts it, with the bucket `backups`.
    pub(crate) async fn start(namespace: &'a Namespace) -> Result<Self> {
        let credentials = json!([{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]);
        // It may not create a bucket, which SeaweedFS would otherwise do at the first write.
        let identities = json!({"identities": [{"name": "tester", "credentials": credentials, "actions": ["Read", "Write", "List"]}]});
        let container =
            json!({"name": POD, "image": IMAGE, "command": ["sh", "-c", SERVE, "sh", identities.to_string()]});
        let metadata = json!({"name": POD, "labels": {"app": POD}});
        let pod = json!({"containers": [container], "terminationGracePeriodSeconds": 1, "enableServiceLinks": false});
        namespace.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod})).await?;
        let service = json!({"selector": {"app": POD}, "ports": [{"port": 8333}]});
        namespace.apply(&json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": service})).await?;
        let storage = Self(namespace);
        let create =
            "curl -s localhost:8333 && echo 's3.bucket.create -name backups' | weed shell && s3 '?list-type=2'";
        eventually("the bucket", async || storage.run(create).await).await?;
        Ok(storage)
    }

    /// Runs a script in its pod. There, `s3 PATH OPTION...` is a request about the bucket.
    pub(crate) async fn run(&self, script: &str) -> Result<String> {
        let curl = format!("curl -sSf --aws-sigv4 aws:amz:us-east-1:s3 -u {ACCESS_KEY}:{SECRET_KEY}");
        let s3 = format!(r#"s3() {{ path=$1; shift; {curl} "$@" "http://localhost:8333/backups$path"; }}"#);
        self.0.exec(POD, &["bash", "-c", &format!("set -eo pipefail; {s3}; {script}")]).await
    }

    /// Creates the Secrets in `namespace`, and returns a cluster's `spec.backup.storages`.
    pub(crate) async fn give_to(&self, namespace: &Namespace) -> Result<Value> {
        // The line break is what `echo` leaves in a Secret.
        let credentials = json!({"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": format!("{SECRET_KEY}\n")});
        let (key, other_key) = (self.run("cat /tmp/key").await?, self.run("cat /tmp/other-key").await?);
        for (name, data) in
            [("s3", credentials), ("key", json!({"key": key})), ("other-key", json!({"key": other_key}))]
        {
            namespace
                .apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}))
                .await?;
        }
        let s3 = |bucket: &str, secret: &str| {
            let s3 = json!({"bucket": bucket, "credentialsSecret": secret, "endpointUrl": format!("http://s3.{}:8333", self.0.name())});
            json!({"type": "s3", "s3": s3, "encryptionSecret": "key"})
        };
        let claim = json!({"persistentVolumeClaim": {"resources": {"requests": {"storage": "1Gi"}}}});
        Ok(json!({
            "s3": s3("backups/prefix", "s3"),
            "no-bucket": s3("missing", "s3"),
            "no-secret": s3("backups", "missing"),
            "claim": {"type": "filesystem", "volume": claim},
        }))
    }

    /// Changes some bytes in the chunk of a backup whose key has this `ending`, and returns that key.
    pub(crate) async fn alter(&self, backup: &Value, ending: &str) -> Result<String> {
        let chunk = self.objects(backup).await?.into_iter().find(|key| key.ends_with(ending));
        let chunk = chunk.with_context(|| format!("it has no chunk {ending}"))?;
        let alter = "printf altered | dd of=/tmp/chunk bs=1 seek=$(($(stat -c %s /tmp/chunk) * 3 / 4)) conv=notrunc";
        let upload = format!("s3 /{chunk} -T /tmp/chunk -H x-amz-content-sha256:UNSIGNED-PAYLOAD");
        self.run(&format!("s3 /{chunk} -o /tmp/chunk; {alter}; {upload}")).await.map(|_| chunk)
    }

    /// Returns the keys of the objects under a Backup's destination.
    pub(crate) async fn objects(&self, backup: &Value) -> Result<Vec<String>> {
        let listing = self.run(&format!("s3 '?list-type=2&prefix={}'", folder(backup)?.replace('/', "%2F"))).await?;
        Ok(listing.split("<Key>").skip(1).filter_map(|rest| Some(rest.split_once('<')?.0.to_owned())).collect())
    }
}

/// Returns the key of the folder that a Backup's status names.
pub(crate) fn folder(backup: &Value) -> Result<&str> {
    backup["destination"]
        .as_str()
        .and_then(|it| it.strip_prefix("s3://backups/"))
        .context("it has no destination in the bucket")
}
