package install

import (
	_ "embed"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"contextweaver/internal/app/config"
)

// starterGuard guesses labels from the usual names of tools, so that it also covers servers which are added later.
//
//go:embed guard.yaml
var starterGuard []byte

// guardSettings is the part of a config that [UseGuard] looks at.
type guardSettings struct {
	Guard    map[string]yaml.Node `yaml:"guard"`
	Policies yaml.Node            `yaml:"policies"`
}

// UseGuard adds to the gateway's config, which it creates if need be, those of the guard's
// settings that it lacks, and returns their keys. The rest of the file stays as it is.
func UseGuard(path string) (added []string, err error) {
	data, _, err := readOwn(path)
	if err != nil {
		return nil, err
	}
	if config.Format(path, data) != ".yaml" {
		return nil, fmt.Errorf("%s is not YAML; add the like of this to it yourself:\n\n%s", path, starterGuard)
	}
	if _, _, err := config.Try(path, data); err != nil {
		return nil, err
	}
	var starter, own guardSettings
	if err := yaml.Unmarshal(starterGuard, &starter); err != nil {
		return nil, err
	}
	if err := yaml.Unmarshal(data, &own); err != nil {
		return nil, fmt.Errorf("%s was not changed: %w", path, err)
	}
	for _, key := range []string{"secrets", "changed_tools", "labels"} {
		if _, isSet := own.Guard[key]; isSet {
			continue
		}
		if data, err = setYAML(data, new(starter.Guard[key]), "guard", key); err != nil {
			return nil, err
		}
		added = append(added, "guard."+key)
	}
	// The policy needs our labels. Whoever has labels of their own has written policies for them.
	if slices.Contains(added, "guard.labels") {
		starter.Policies.Content = slices.Concat(own.Policies.Content, starter.Policies.Content)
		if data, err = setYAML(data, &starter.Policies, "policies"); err != nil {
			return nil, err
		}
		added = append(added, `the policy "No leaks"`)
	}
	if added == nil {
		return nil, nil
	}
	if _, _, err := config.Try(path, data); err != nil {
		return nil, fmt.Errorf("the config was not changed, because it would be wrong: %w", err)
	}
	return added, writeFile(path, data, false)
}
