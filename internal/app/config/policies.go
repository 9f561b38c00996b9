package config

import (
	"strings"

	"contextweaver/internal/govern/policy"
)

const (
	maxPolicies    = 10_000
	maxLabelBytes  = 200 // of a policy's name or tenant
	maxReasonBytes = 2000
)

func (c *Config) readPolicies(v value) {
	if v.kind == kindList && len(v.children) == 0 {
		return
	}
	if len(v.children) > maxPolicies {
		v.fail("has more than %d entries", maxPolicies)
		return
	}
	lines := map[[2]string]int{} // by tenant and name
	c.Policies = policy.NewSet(listOf(v, func(v value) *policy.Rule {
		p := readPolicy(v)
		id := [2]string{p.Tenant, p.Name}
		if line, taken := lines[id]; taken && p.Name != "" {
			v.at("name").fail("is also the name of the policy on line %d; rename one of the two", line)
		}
		lines[id] = v.line
		rule, err := policy.Compile(p)
		if err != nil {
			v.at("when").fail("%v", err)
			return nil
		}
		for _, name := range rule.Labels() { // A misspelt one would let every call pass.
			if _, isKnown := c.Guard.Labels[name]; !isKnown {
				v.at("when").fail("asks for the label %q, which guard.labels lacks; add it there, or correct it", name)
			}
		}
		return rule
	})...)
}

func readPolicy(v value) policy.Policy {
	p := policy.Policy{Type: "execution", Risk: "medium", Tools: []string{"*"}, Enabled: true}
	v.section(keys{
		"name":     func(v value) { p.Name = policyText(v, maxLabelBytes) },
		"type":     func(v value) { p.Type = v.oneOf(policy.Types()...) },
		"risk":     func(v value) { p.Risk = v.oneOf(policy.Risks()...) },
		"tools":    func(v value) { p.Tools = policyTools(v) },
		"when":     func(v value) { p.When = policyCondition(v) },
		"decision": func(v value) { p.Decision = v.oneOf(policy.Decisions()...) },
		"reason":   func(v value) { p.Reason = policyText(v, maxReasonBytes) },
		"tenant":   func(v value) { p.Tenant = policyText(v, maxLabelBytes) },
		"enabled":  func(v value) { p.Enabled = v.boolean() },
	})
	switch {
	case p.Name == "" && v.at("decision").kind == kindNull:
		v.fail("needs a name, and a decision: one of %q", policy.Decisions())
	case p.Name == "":
		v.fail("needs a name")
	case v.at("decision").kind == kindNull:
		v.fail("needs a decision: one of %q", policy.Decisions())
	}
	return p
}

func policyText(v value, maxBytes int) string {
	text := strings.TrimSpace(v.word())
	if len(text) > maxBytes {
		v.fail("is longer than %d bytes", maxBytes)
	}
	return text
}

func policyTools(v value) []string {
	tools := listOf(v, value.text)
	if len(tools) == 0 {
		v.fail("is empty, so the policy would never apply; leave it out to cover every tool")
	}
	return tools
}

// policyCondition expands no variables: their values would be read as code, and shown to agents.
func policyCondition(v value) string {
	when := strings.TrimSpace(v.scalar)
	if when == "" {
		v.fail(`must be a condition in quotes, such as "args.cost > 100"; leave it out to match every call`)
	}
	return when
}
