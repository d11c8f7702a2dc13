version: "2"
run:
  tests: true
  timeout: 8m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 30
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
