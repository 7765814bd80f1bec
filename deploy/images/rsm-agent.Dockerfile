# The agent that runs in each member's pod. The context holds its static binary: see deploy/build-images.
FROM scratch
COPY rsm-agent /rsm-agent
USER 65532:65532
ENTRYPOINT ["/rsm-agent"]
