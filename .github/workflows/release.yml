# Pushes the images and the chart of a tag such as v0.2.0 to the GitHub registry of the repository's owner.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read
  packages: write

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the chart's version
        run: |
          grep -qxF "appVersion: ${GITHUB_REF_NAME#v}" deploy/chart/quorate/Chart.yaml
      - name: Choose the registry, whose name must be in lower case
        run: echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      # The programs are cross-compiled, so only the engines' packages are installed under emulation.
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
        id: buildx
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ secrets.GITHUB_TOKEN }}
      - name: Push the images
        run: make images REGISTRY="$REGISTRY" PLATFORMS=linux/amd64,linux/arm64 PUSH=1
        env:
          BUILDX_BUILDER: ${{ steps.buildx.outputs.name }}
      - name: Push the chart, with that registry as its default
        run: |
          sed -i "s|^  registry: .*|  registry: $REGISTRY|" deploy/chart/quorate/values.yaml
          helm package deploy/chart/quorate --destination "$RUNNER_TEMP"
          helm push "$RUNNER_TEMP"/quorate-*.tgz "oci://$REGISTRY/charts"
