name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    name: kind ${{ matrix.kubernetes }}, shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        # Patches that kind has published an image of.
        kubernetes: &releases [1.31.14, 1.32.11, 1.33.7, 1.34.3, 1.35.0, 1.36.4, 1.37.0]
        shard: [1, 2]
        # These two never got the fix for sidecars' host ports. "make test-long" runs the regression specs on older releases.
        include:
          - {kubernetes: 1.31.14, labels: "!regression"}
          - {kubernetes: 1.32.11, labels: "!regression"}
    steps:
      - &checkout
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - &go
        uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
      - run: make e2e CLUSTER=kind KUBERNETES=${{ matrix.kubernetes }} ARGS='--shard ${{ matrix.shard }}/2 --label-filter "${{ matrix.labels }}"' OUT=artifacts/shard-${{ matrix.shard }}
      - if: always()
        uses: &upload actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: kind-${{ matrix.kubernetes }}-shard-${{ matrix.shard }}
          path: artifacts
          overwrite: true

  kind:
    name: kind ${{ matrix.kubernetes }}
    needs: shard
    # A shard that failed, or never began, must show in the verdict on its release.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        kubernetes: *releases
    steps:
      - *checkout
      - *go
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: kind-${{ matrix.kubernetes }}-shard-*
          path: artifacts
          merge-multiple: true
      - run: make join
      - &summary
        if: always() && hashFiles('artifacts/summary.md') != ''
        run: cat artifacts/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: *upload
        with:
          name: kind-${{ matrix.kubernetes }}
          path: artifacts
          overwrite: true

  default-timing:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - *checkout
      - *go
      - run: make e2e CLUSTER=embedded ARGS='--timing default'
      - *summary
      - &keep
        if: always()
        uses: *upload
        with:
          name: ${{ github.job }}
          path: artifacts
          overwrite: true

  chaos-soak:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - *checkout
      - *go
      - run: make e2e CLUSTER=embedded FOCUS=chaos/soak ARGS='--soak 1h'
      - *summary
      - *keep

  flakes:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - *checkout
      - *go
      - run: make soak
      - *summary
      - *keep

  devstack:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    steps:
      - *checkout
      - *go
      - run: make devstack THROWAWAY_MACHINE=yes
      - run: make e2e CLUSTER=embedded ARGS='--openstack devstack-admin-demo --label-filter openstack --procs 1'
      - *summary
      - *keep

  test-kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - *checkout
      - *go
      - run: make test-kind SUDO="sudo --preserve-env env PATH=$PATH"
      - run: make mutants-kind SUDO="sudo --preserve-env env PATH=$PATH"

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - *checkout
      - uses: ./
        with:
          specs: docs/example/specs
          cluster: kind

  check:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 200 # over the longest limit of a test, which then says where it hung
    strategy:
      fail-fast: false
      matrix:
        target: [mutants-embedded, test-long, test-rehearsal, test-safety, test-differential, test-fixes, test-manual, test-short-cuts, test-short-cuts-small, test-releases, test-watch]
    steps:
      - *checkout
      - *go
      - run: make ${{ matrix.target }}
      - if: failure()
        uses: *upload
        with:
          name: ${{ matrix.target }}
          path: _artifacts
          overwrite: true
