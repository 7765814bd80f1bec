description: Reverting an edit that needs a restart brings the pods' template back, although a dynamic edit came before it.
steps:
  - {apply: ../../manifests/pxc.yaml, with: {spec: {updateStrategy: OnDelete}}}
  - {expect: pxc/db, is: Ready}
  - {patch: pxc/db, with: {spec: {pxc: {configuration: "max_connections=500"}}}}
  - {expect: pxc/db, is: Ready}
  - {patch: pxc/db, with: {spec: {pxc: {configuration: "max_connections=500\nback_log=9"}}}}
  - {expect: pxc/db, is: Progressing, because: "*waits for you to delete*"}
  - {patch: pxc/db, with: {spec: {updateStrategy: SmartUpdate, pxc: {configuration: "max_connections=500"}}}}
  - {expect: pxc/db, is: Ready, for: 1m}
  - {expect: history, of: [delete pod/*], equals: []}
