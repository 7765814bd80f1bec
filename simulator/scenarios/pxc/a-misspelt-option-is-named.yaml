description: With a new plugin, only a start can judge an option, and the first node refuses it. Status quotes the server, and the other two go on serving.
steps:
  - {apply: ../../manifests/pxc.yaml}
  - {expect: pxc/db, is: Ready}
  - {patch: pxc/db, with: {spec: {pxc: {configuration: "[mysqld]\nplugin_load_add=audit\nmisspelt_option=1\n"}}}}
  - {expect: pxc/db, is: Degraded, because: "db-pxc-2*unknown variable", within: 30s}
  - {expect: pxc/db, is: Available, has: {status: {state: error, serving: 2/3, pxc: {ready: 0}}}, for: 1m}
  - {expect: events, where: {type: Warning, reason: InvalidSpec}, count: 1}
  - {patch: pxc/db, with: {spec: {pxc: {configuration: null}}}}
  - {expect: pxc/db, is: Ready}
  - {expect: galera/db, has: {outages: 0}}
