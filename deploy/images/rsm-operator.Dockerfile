# The operator alone. The context holds its static binary: see deploy/build-images.
FROM scratch
COPY rsm-operator /rsm-operator
USER 65532:65532
ENTRYPOINT ["/rsm-operator"]
