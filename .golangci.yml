version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, modernize, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      # A proxy relays the features that MCP has deprecated for as long as peers use them.
      - linters: [staticcheck]
        text: "SA1019: .*SEP-2577"
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [contextweaver]
