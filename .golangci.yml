version: "2"
run:
  build-tags: [kind, openstack, bench, browser, install]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - misspell
    - modernize
    - noctx
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    nolintlint:
      allow-unused: true # bodyclose does not see the same calls in every run
      require-explanation: true
    staticcheck:
      dot-import-whitelist: &dot-imports
        - github.com/onsi/gomega
        - github.com/shakedown/shakedown/framework/placement
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments: [{allowedPackages: *dot-imports}]
    forbidigo:
      forbid:
        - {pattern: '^time\.Sleep$', msg: wait on evidence}
        - {pattern: FlakeAttempts, msg: nothing is retried into a pass}
    # Imports point down this list: cmd, runner, suites, framework, fault, clusters, internal, reports.
    depguard:
      rules:
        ginkgo:
          files: ["!**/suites/**", "!**/framework/**"]
          deny:
            - {pkg: github.com/onsi/ginkgo, desc: Ginkgo belongs to suites and framework}
        suites:
          files: ["**/suites/**"]
          deny:
            - &runner {pkg: github.com/shakedown/shakedown/internal/runner, desc: imports point down}
        framework:
          files: ["**/framework/**"]
          deny:
            - *runner
            - &suites {pkg: github.com/shakedown/shakedown/suites, desc: imports point down}
        fault:
          files: ["**/fault/**"]
          deny:
            - *runner
            - *suites
            - &framework {pkg: github.com/shakedown/shakedown/framework, desc: imports point down}
        clusters:
          files: ["**/clusters/**", "**/internal/existing/**"]
          deny:
            - *runner
            - *suites
            - *framework
            - &fault {pkg: github.com/shakedown/shakedown/fault, desc: imports point down}
        internal:
          files: ["**/internal/**", "!**/internal/runner/**", "!**/internal/existing/**", "!**/clusters/**", "!$test"]
          deny:
            - *runner
            - *suites
            - *framework
            - *fault
            - {pkg: github.com/shakedown/shakedown/clusters, desc: imports point down}
        reports:
          files: ["**/reports/*.go", "!$test"]
          deny:
            - {pkg: github.com/shakedown/shakedown, desc: imports point down}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/shakedown/shakedown]
