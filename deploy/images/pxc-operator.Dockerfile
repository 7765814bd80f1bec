# The operator, and the agent under the path that the pods' init container runs. The context holds both binaries.
FROM scratch
COPY pxc-operator /pxc-operator
COPY pxc-agent /pxc-init-entrypoint.sh
USER 65532:65532
ENTRYPOINT ["/pxc-operator"]
