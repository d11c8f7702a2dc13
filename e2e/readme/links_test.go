//go:build unix

package readme_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
)

var (
	fence       = regexp.MustCompile("(?ms)^```.*?^```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func withoutFences(t *testing.T, page string) string {
	return fence.ReplaceAllString(clitest.Read(t, ".", page), "")
}

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (names []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(withoutFences(t, page), -1) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}

func TestEveryLinkLeadsSomewhereAndEveryPageIsListed(t *testing.T) {
	pages, err := filepath.Glob(root + "/docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no manual: %v", err)
	}
	readmes := []string{root + "/README.md", root + "/README.zh.md"}
	for _, page := range slices.Concat(readmes, pages, []string{root + "/CONTRIBUTING.md"}) {
		var targets []string
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(withoutFences(t, page), ""), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			targets = append(targets, target)
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
		for _, listed := range pages {
			if slices.Contains(readmes, page) && !slices.Contains(targets, listed) {
				t.Errorf("%s does not list %s", page, listed)
			}
		}
	}
}
