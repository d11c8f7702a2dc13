// Package sound says whether a structured text parses, and agrees with itself.
package sound

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/charmap"

	"github.com/wikisync/wikisync/internal/format/okf"
)

// soundness grades a structured text. Lines that merge cleanly can still add up to a lower grade than either side has.
type soundness int

const (
	unparsed      soundness = iota // broken, or not structured at all
	contradictory                  // it parses, but repeats a key or refers to what it lacks
	sound
)

// Breaks reports whether merged is less sound than every side of the file with that name.
func Breaks(name string, merged []byte, sides ...[]byte) bool {
	result := gradeFile(name, merged)
	return result < sound && !slices.ContainsFunc(sides, func(side []byte) bool { return gradeFile(name, side) <= result })
}

// Frontmatter reports whether a page has frontmatter that parses and repeats no key.
func Frontmatter(content []byte) bool { return gradeFrontmatter(content) == sound }

var formats = map[string]string{
	".json": "JSON", ".canvas": "JSON Canvas", ".yaml": "YAML", ".yml": "YAML", ".base": "YAML", ".toml": "TOML",
	".xml": "XML", ".svg": "XML", ".drawio": "XML", ".opml": "XML",
}

// FormatOf returns the format that a file's name promises, or "".
func FormatOf(name string) string { return formats[strings.ToLower(path.Ext(name))] }

func gradeFile(name string, content []byte) soundness {
	// The parsers take only UTF-8. Any code page shows the structure, and this one has a letter or sign for every byte.
	if !utf8.Valid(content) {
		content, _ = charmap.CodePage437.NewDecoder().Bytes(content)
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	switch strings.ToLower(path.Ext(name)) {
	case ".md":
		return gradeFrontmatter(content)
	case ".txt": // where lines such as "Ann: yes" are not YAML
		return gradeText(content)
	}
	switch FormatOf(name) {
	case "JSON Canvas":
		return gradeCanvas(content)
	case "YAML":
		return gradeYAML(content)
	case "TOML":
		return gradeTOML(content)
	case "XML":
		return gradeXML(content)
	}
	return gradeUnknown(content)
}

// gradeUnknown also takes a text that is all keys and values for YAML, as CITATION.cff is.
func gradeUnknown(content []byte) soundness {
	if grade := gradeText(content); grade != unparsed {
		return grade
	}
	var document yaml.Node
	if yaml.Unmarshal(content, &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return unparsed
	}
	return gradeYAML(content)
}

// gradeText goes by content, since JSON and frontmatter come under many names.
func gradeText(content []byte) soundness {
	return cmp.Or(gradeJSON(content), gradeFrontmatter(content))
}

func gradeFrontmatter(content []byte) soundness {
	switch head := okf.HeadOf(content); {
	case head.Length == 0:
		return unparsed
	case head.Syntax == okf.TOML:
		return gradeTOML(head.Source)
	case head.Syntax == okf.JSON:
		// Between fences the braces may be left out.
		return max(gradeJSON(head.Source), gradeJSON(slices.Concat([]byte("{"), head.Source, []byte("}"))))
	default:
		return gradeYAML(head.Source)
	}
}

func gradeJSON(content []byte) soundness {
	if !json.Valid(content) {
		return unparsed
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	if repeatsJSONKey(decoder) {
		return contradictory
	}
	return sound
}

// repeatsJSONKey reads one value of valid JSON.
func repeatsJSONKey(decoder *json.Decoder) bool {
	open, _ := decoder.Token()
	if _, nests := open.(json.Delim); !nests {
		return false
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		if open == json.Delim('{') {
			key, _ := decoder.Token()
			if seen[key] {
				return true
			}
			seen[key] = true
		}
		if repeatsJSONKey(decoder) {
			return true
		}
	}
	_, _ = decoder.Token()
	return false
}

// gradeCanvas also wants each card of a JSON Canvas to be there once, and each edge to join two of them.
func gradeCanvas(content []byte) soundness {
	var canvas struct {
		Nodes []struct{ ID string }
		Edges []struct{ FromNode, ToNode string }
	}
	if grade := gradeJSON(content); grade != sound || json.Unmarshal(content, &canvas) != nil {
		return grade
	}
	nodes := map[string]bool{}
	for _, node := range canvas.Nodes {
		if nodes[node.ID] {
			return contradictory
		}
		nodes[node.ID] = true
	}
	for _, edge := range canvas.Edges {
		if !nodes[edge.FromNode] || !nodes[edge.ToNode] {
			return contradictory
		}
	}
	return sound
}

func gradeYAML(content []byte) soundness {
	grade := sound
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return grade
		case err != nil:
			return unparsed
		case repeatsYAMLKey(&document):
			grade = contradictory
		}
	}
}

func repeatsYAMLKey(node *yaml.Node) bool {
	seen := map[string]bool{}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if key := node.Content[i]; key.Kind == yaml.ScalarNode {
			if seen[key.Value] {
				return true
			}
			seen[key.Value] = true
		}
	}
	return slices.ContainsFunc(node.Content, repeatsYAMLKey)
}

func gradeTOML(content []byte) soundness {
	if toml.Unmarshal(content, new(any)) != nil {
		return unparsed
	}
	return sound
}

func gradeXML(content []byte) soundness {
	for decoder := xml.NewDecoder(bytes.NewReader(content)); ; {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			return sound
		} else if err != nil {
			return unparsed
		}
	}
}
