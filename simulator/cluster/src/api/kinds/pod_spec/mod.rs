//! The pod spec, which pods share with the templates of every workload.

mod defaults;
mod validation;

pub(super) use defaults::default;
pub(super) use validation::{validate, validate_template};

use crate::api::fields::Shape::{self, Atomic, Deduced};

pub(super) fn shape() -> Shape {
    let source = ["configMapKeyRef", "fieldRef", "resourceFieldRef", "secretKeyRef"].map(|field| (field, Atomic));
    let container = Shape::fields([
        ("env", Shape::keyed("name", Shape::fields([("valueFrom", Shape::fields(source))]))),
        ("ports", Shape::ports("containerPort")),
        ("volumeMounts", Shape::keyed("mountPath", Deduced)),
        ("volumeDevices", Shape::keyed("devicePath", Deduced)),
        ("resources", Shape::fields([("claims", Shape::keyed("name", Deduced))])),
    ]);
    let node_affinity = Shape::fields([("requiredDuringSchedulingIgnoredDuringExecution", Atomic)]);
    Shape::fields([
        ("containers", Shape::keyed("name", container.clone())),
        ("initContainers", Shape::keyed("name", container)),
        ("volumes", Shape::keyed("name", Deduced)),
        ("imagePullSecrets", Shape::keyed("name", Atomic)),
        ("hostAliases", Shape::keyed("ip", Deduced)),
        ("schedulingGates", Shape::keyed("name", Deduced)),
        ("resourceClaims", Shape::keyed("name", Deduced)),
        ("topologySpreadConstraints", Shape::keyed_by(["topologyKey", "whenUnsatisfiable"], Deduced)),
        ("nodeSelector", Atomic),
        ("affinity", Shape::fields([("nodeAffinity", node_affinity)])),
    ])
}

/// A workload with a selector and a pod template.
pub(super) fn workload_shape(status: Shape) -> Shape {
    let spec = Shape::fields([("selector", Atomic), ("template", Shape::object([("spec", shape())]))]);
    Shape::object([("spec", spec), ("status", status)])
}
