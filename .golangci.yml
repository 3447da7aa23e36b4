version: "2"
run:
  build-tags: [interop]
linters:
  default: standard
  enable: [errorlint, exhaustive, gocritic, misspell, nilerr, nolintlint, revive, unconvert, usetesting]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocritic:
      disabled-checks: [appendAssign, ifElseChain]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A deferred clean-up runs after the result is known. Writers are closed, and checked, explicitly.
      - linters: [errcheck]
        source: '^\s*defer '
formatters:
  enable: [gofmt]
