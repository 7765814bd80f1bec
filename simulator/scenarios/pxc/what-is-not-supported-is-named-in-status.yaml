description: A backup image and a cert-manager issuer are named in status, and an enabled ProxySQL is an error.
steps:
  - apply: ../../manifests/pxc.yaml
    with: {spec: {pxc: {size: 1}, backup: {image: backup}}}
  - expect: pxc/db
    is: ready
    because: spec.backup.image
  - patch: pxc/db
    with: {spec: {tls: {issuerConf: {name: mine}}}}
  - expect: pxc/db
    is: not initializing
    because: cert-manager
  - patch: pxc/db
    with: {spec: {tls: null, proxysql: {enabled: true, image: proxysql}}}
  - expect: pxc/db
    is: error
    because: proxysql
