# What the pods of the conformance suite run: only sh and sleep are used.
FROM debian:trixie-slim
