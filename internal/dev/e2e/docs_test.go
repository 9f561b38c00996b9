package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
)

// manual returns the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(filepath.Join(testbed.Root(), "docs", "*.md"))
	pages := map[string]string{}
	for _, name := range []string{"README.md", "CONTRIBUTING.md", "catalogs/README.md"} {
		paths = append(paths, filepath.Join(testbed.Root(), name))
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

func TestTheManualShowsOnlyCommandsFlagsAndPagesThatExist(t *testing.T) {
	t.Parallel()
	makefile, _ := os.ReadFile(filepath.Join(testbed.Root(), "Makefile"))
	commands := regexp.MustCompile("(?m)(?:^|^\\$ |`|bin/)contextweaver ((?:catalog |memory )?[a-z]+)([^`\n|#]*)")
	helps := map[string]string{}
	for path, text := range manual(t) {
		for _, shown := range commands.FindAllStringSubmatch(text, -1) {
			if helps[shown[1]] == "" {
				help, _ := exec.Command(testbed.Binary(t), append(strings.Fields(shown[1]), "--help")...).Output()
				helps[shown[1]] = string(help)
			}
			for _, part := range append(regexp.MustCompile(`--[a-z-]+`).FindAllString(shown[2], -1), "contextweaver "+shown[1]) {
				if !strings.Contains(helps[shown[1]], part) {
					t.Errorf("%s shows %q, whose help lacks %q", path, shown[0], part)
				}
			}
		}
		for _, shown := range regexp.MustCompile("(?m)(?:^|`)make ([a-z-]+)(?:$|`| +[#A-Z])").FindAllStringSubmatch(text, -1) {
			if !strings.Contains(string(makefile), "\n"+shown[1]+":") {
				t.Errorf("%s shows %q", path, shown[0])
			}
		}
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[#)]`).FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s links to %s", path, link[1])
			}
		}
	}
}

func TestTheReadmesSummaryIsWhatTheDemoPrints(t *testing.T) {
	t.Parallel()
	printed, err := exec.Command(testbed.Binary(t), "demo").Output()
	_, shown, _ := strings.Cut(manual(t)[filepath.Join(testbed.Root(), "README.md")], "```\nartifact:")
	shown, _, found := strings.Cut(shown, "\n```")
	if err != nil || !found || slices.ContainsFunc(strings.Split(shown, "\n"), func(line string) bool { return !strings.Contains(string(printed), line) }) {
		t.Errorf("the README shows\n%s\nand the demo prints (%v)\n%s", shown, err, printed)
	}
}

func TestTheGovernancePagesPoliciesDoWhatItSays(t *testing.T) {
	t.Parallel()
	page := manual(t)[filepath.Join(testbed.Root(), "docs", "governance.md")]
	_, policies, _ := strings.Cut(page, "```yaml\n")
	policies, _, _ = strings.Cut(policies, "```")
	config := testbed.WriteFile(t, "config.yaml", policies+"mcpServers: {cloud: "+string(testbed.Marshal(t, testbed.Mock(t)))+"}\n")
	state := t.TempDir()
	for _, step := range regexp.MustCompile(`\$ contextweaver call (\S+) '(.*)'\n(POLICY_DENIED|APPROVAL_REQUIRED)(: [^…]*)`).FindAllStringSubmatch(page, 2) {
		output, _ := exec.Command(testbed.Binary(t), "call", step[1], step[2], "--config", config, "--state-dir", state).CombinedOutput()
		if !strings.HasPrefix(string(output), step[3]+step[4]) {
			t.Errorf("the page shows %q, and the command prints %q", step[3]+step[4], output)
		}
	}
	pack, _ := exec.Command(testbed.Binary(t), "call", "weaver.get_context_pack", `{"purpose": "approval_review", "topic": "deploy billing"}`,
		"--config", config, "--state-dir", state).CombinedOutput()
	if !strings.Contains(string(pack), "gate=BLOCK") {
		t.Errorf("the pack: %s", pack)
	}
}
