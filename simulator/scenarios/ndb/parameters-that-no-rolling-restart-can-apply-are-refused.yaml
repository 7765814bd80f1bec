description: A path, a TLS requirement and a parameter that needs a system restart are each refused by name, and restart nothing.
steps:
  - apply: ../../manifests/ndb.yaml
    with: {spec: {dataNode: {config: {FileSystemPath: /tmp}}}}
  - {expect: events, where: {type: Warning, message: "spec.dataNode.config.FileSystemPath: *"}}
  - {expect: pods, count: 0}
  - {patch: ndb/db, with: {spec: {dataNode: {config: {FileSystemPath: null, RequireTls: "false"}}}}}
  - {expect: ndb/db, is: UpToDate}
  - {patch: ndb/db, with: {spec: {dataNode: {config: {diskless: 1}}}}}
  - {expect: events, where: {type: Warning, message: "spec.dataNode.config.Diskless: *"}}
  - {patch: ndb/db, with: {spec: {dataNode: {config: {diskless: null}}, managementNode: {config: {RequireTls: "true"}}}}}
  - {expect: events, where: {type: Warning, message: "spec.managementNode.config.RequireTls: *"}}
  - {expect: ndb-engine/db, has: {restarts: {db-mgmd-1: 0, db-ndbmtd-0: 0}}, for: 1m}
