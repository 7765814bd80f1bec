description: The key pmmservertoken gives each pod PMM 3's login and paths. From crVersion 1.15 the proxies run the delivered agent.
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: db-secrets}, stringData: {pmmservertoken: a, pmmserverkey: b}}
  - apply: ../../../operators/pxc/examples/cluster.yaml
    with: {spec: {pmm: {enabled: true, image: "pmm-client:3", serverHost: pmm}}}
  - {expect: pxc/db, is: ready}
  - expect: pod/db-haproxy-0
    has:
      spec:
        containers:
          - env:
              - {name: PMM_AGENT_SERVER_USERNAME, value: service_token}
              - {name: PMM_AGENT_CONFIG_FILE, value: /usr/local/percona/pmm/config/pmm-agent.yaml}
          - {name: haproxy, command: [/opt/quorate/bin/pxc-agent, proxy-entrypoint, haproxy]}
          - {name: pxc-monit, command: [/opt/quorate/bin/pxc-agent, peer-list, "*", "*"], args: null}
  - {expect: service/db-haproxy, has: {spec: {ports: [{port: 3306, appProtocol: tcp}]}}}
