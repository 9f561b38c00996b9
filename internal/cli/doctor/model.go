package doctor

import (
	"context"

	"contextweaver/internal/search/embedding/hub"
)

// checkModels checks the files of each model that the config runs here.
func (c *checker) checkModels(ctx context.Context) (findings []Finding) {
	for _, endpoint := range c.config.Embeddings {
		if endpoint.Local == "" {
			continue
		}
		f := Finding{Check: "model", Name: endpoint.Local, OK: true, Detail: "matching by meaning"}
		err := hub.Verify(endpoint.Local)
		if err == nil {
			_, err = endpoint.NewModel().Embed(ctx, []string{"a test"})
		}
		if err != nil {
			f.OK, f.Detail = false, "matching is by words alone: "+err.Error()
			f.Fix = "run `contextweaver model install`, with the model's name if it is not the default"
		}
		findings = append(findings, f)
	}
	return findings
}
