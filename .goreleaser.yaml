version: 2
project_name: sluice

builds:
  - main: ./cmd/sluice
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/sluice-mcp/sluice/internal/app.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, docs, examples]

checksum:
  name_template: checksums.txt

changelog:
  disable: true

# A person publishes the draft, once the npm package has been added to it.
release:
  draft: true
  prerelease: auto
