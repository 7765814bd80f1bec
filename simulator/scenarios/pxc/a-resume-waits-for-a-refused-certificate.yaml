description: TLS is turned on during a pause, and a quota refuses its Secrets. No node starts without TLS meanwhile.
steps:
  - {apply: ../../manifests/pxc.yaml, with: {spec: {tls: {enabled: false}, pxc: {size: 1}}}}
  - {expect: pxc/db, is: ready}
  - {patch: pxc/db, with: {spec: {pause: true}}}
  - {expect: pxc/db, is: paused}
  - {inject: exhausted-quota, into: secrets}
  - {patch: pxc/db, with: {spec: {pause: false, tls: null}}}
  - {expect: pxc/db, is: error, because: refused Secret db-ca-cert}
  - {expect: pods, count: 0, for: 1m}
  - heal: exhausted-quota
  - {expect: pxc/db, is: ready, has: {status: {message: null}}}
