package install

import (
	"fmt"

	"gopkg.in/yaml.v3"

	"contextweaver/internal/app/config"
)

// UseModel sets embeddings.local in the gateway's config, which it creates if
// need be. The rest of the file stays as it is.
func UseModel(path string) error {
	data, _, err := readOwn(path)
	if err != nil {
		return err
	}
	if config.Format(path, data) != ".yaml" {
		return fmt.Errorf("%s is not YAML; set embeddings.local to true in it yourself", path)
	}
	on := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: "true"}
	if data, err = setYAML(data, on, "embeddings", "local"); err != nil {
		return err
	}
	if _, _, err := config.Try(path, data); err != nil {
		return fmt.Errorf("the config was not changed, because it would be wrong: %w", err)
	}
	return writeFile(path, data, false)
}
