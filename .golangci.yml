version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [rela] # an ELF section type
    errcheck:
      exclude-functions:
        - fmt.Fprintln
        - fmt.Fprintf
  exclusions:
    rules:
      # A deferred clean-up has no one left to tell.
      - linters: [errcheck]
        source: '^\s*defer '
      # Whittle and Z3 are names.
      - linters: [staticcheck]
        text: ST1005
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
