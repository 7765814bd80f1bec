# The operator, and the agent that each pod's first init container copies out. The context holds both binaries.
FROM scratch
COPY ndb-operator ndb-agent /
USER 65532:65532
ENTRYPOINT ["/ndb-operator"]
