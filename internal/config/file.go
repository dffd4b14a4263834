package config

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/goccy/go-yaml"

	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/textfile"
)

const fileName = "config.yaml"

// file is config.yaml as it is written.
type file struct {
	Mode string `yaml:"mode"`
	N8N  struct {
		URL     string            `yaml:"url"`
		CAFile  string            `yaml:"caFile"`
		Headers map[string]string `yaml:"headers"`
	} `yaml:"n8n"`
}

func readFile(home string) (*file, error) {
	f := &file{}
	if home == "" {
		return f, nil
	}
	path := filepath.Join(home, fileName)
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return f, nil
	}
	if err != nil {
		return nil, err
	}
	if err := yaml.UnmarshalWithOptions(text, f, yaml.Strict()); err != nil {
		// The source excerpt is left out: the lines around a fault may hold a header's secret.
		return nil, problem.New(problem.NotConfigured, "%s: %s", path, yaml.FormatError(err, false, false))
	}
	return f, nil
}
