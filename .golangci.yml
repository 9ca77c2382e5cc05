version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # Dot imports are avo's idiom: they let a generator read like assembly.
      - path: internal/kernel/_gen/
        text: dot.imports
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
