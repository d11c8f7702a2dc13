// Package alert tells people, through a webhook, what they would otherwise not notice.
package alert

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wikisync/wikisync/syncer"
)

// The types of Alert.
const (
	Attention = "attention"
	Failing   = "failing"
	Recovered = "recovered"
)

const (
	// An alert carries maxItems of its attention, and its text names maxLines.
	maxItems = 100
	maxLines = 10
	// maxLineLength keeps a message within the 20 KB that a Feishu bot takes.
	maxLineLength = 400
	// maxBrakeLength leaves room for the files that got out, and the command that takes them back.
	maxBrakeLength = 1200
)

// Alert is the body of a plain JSON alert. One without a Bundle is about the node's place in its fleet.
type Alert struct {
	Type   string    `json:"type"`
	Bundle string    `json:"bundle"`
	Host   string    `json:"host"`
	Time   time.Time `json:"time"`
	// Text says it all in words; Send fills it in, like Host, Time and Count.
	Text string `json:"text"`
	// Attention is what is new, and Count how much of it there was before the list was cut.
	Attention []syncer.Attention `json:"attention,omitempty"`
	Count     int                `json:"count,omitempty"`
	// Since is when the trouble began.
	Since time.Time       `json:"since,omitzero"`
	Error *syncer.Failure `json:"error,omitempty"`
}

func (a Alert) words() string {
	subject := fmt.Sprintf("wikisync on %s: %s", a.Host, a.Bundle)
	var lines []string
	switch {
	case a.Bundle == "" && a.Type == Recovered:
		lines = []string{subject + "the node is back in its fleet"}
	case a.Bundle == "" && a.Type == Failing:
		lines = []string{subject + "the node has been out of its fleet, and bridged nothing, since " + a.Since.Format(time.RFC3339), a.Error.Message, "next: " + a.Error.Hint}
	case a.Type == Recovered:
		lines = []string{subject + " is syncing again"}
	case a.Type == Failing:
		lines = []string{subject + " has not synced since " + a.Since.Format(time.RFC3339), a.Error.Message, "next: " + a.Error.Hint}
	default:
		lines = []string{subject + " needs attention"}
		others := slices.DeleteFunc(slices.Clone(a.Attention), func(item syncer.Attention) bool { return item.Brake })
		for _, item := range others[:min(len(others), maxLines)] {
			lines = append(lines, fmt.Sprintf("%s: %s; next: %s", strings.TrimSpace(string(item.Kind)+" "+item.Path), item.Message, item.Hint))
		}
		if more := a.Count - (len(a.Attention) - len(others)) - maxLines; more > 0 {
			lines = append(lines, fmt.Sprintf("and %d more; see wikisync status", more))
		}
	}
	for i, line := range lines {
		lines[i] = oneLine(line, maxLineLength)
	}
	lines = slices.Insert(lines, 1, brakeLines(a.Attention)...)
	return asText(strings.Join(lines, "\n"))
}

var mention = regexp.MustCompile(`\B@\b`)

// asText disarms <at ...>, <!channel>, @all and [text](link), which chat services read in plain text, and a file's or a person's name could hold.
func asText(text string) string {
	return strings.NewReplacer("<", "‹", ">", "›", "](", "] (").Replace(mention.ReplaceAllString(text, "＠"))
}

// brakeLines tells of all that the brake holds at once, in the words of the first file.
func brakeLines(attention []syncer.Attention) []string {
	var first syncer.Attention
	var paths []string
	for _, item := range attention {
		if item.Brake {
			first, paths = cmp.Or(first, item), append(paths, item.Path)
		}
	}
	if paths = slices.Compact(paths); len(paths) == 0 { // a path comes once for each remote
		return nil
	}
	which := paths[0]
	if len(paths) > 1 {
		which = fmt.Sprintf("%d files, such as %s", len(paths), paths[0])
	}
	return []string{
		oneLine(fmt.Sprintf("%s %s: %s", first.Kind, which, first.Message), maxBrakeLength),
		oneLine("next: "+first.Hint, maxBrakeLength),
	}
}

func oneLine(text string, limit int) string {
	return fmt.Sprintf("%.*s", limit, strings.Join(strings.Fields(text), " "))
}

// feishuMessage is the body for a group's custom bot, signed if it has a secret.
func feishuMessage(text, secret string, now time.Time) ([]byte, error) {
	type content struct {
		Text string `json:"text"`
	}
	message := struct {
		Timestamp string  `json:"timestamp,omitempty"`
		Sign      string  `json:"sign,omitempty"`
		Type      string  `json:"msg_type"`
		Content   content `json:"content"`
	}{Type: "text", Content: content{text}}
	if secret != "" {
		message.Timestamp = strconv.FormatInt(now.Unix(), 10)
		message.Sign = base64.StdEncoding.EncodeToString(hmac.New(sha256.New, []byte(message.Timestamp+"\n"+secret)).Sum(nil))
	}
	return json.Marshal(message)
}
