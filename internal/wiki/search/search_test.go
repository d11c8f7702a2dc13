package search

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func ranked(pages []Text, query string) (order []int) {
	var texts []*Text
	for i := range pages {
		texts = append(texts, &pages[i])
	}
	hits, _, _ := Rank(texts, Words(query), len(pages))
	for _, hit := range hits {
		order = append(order, hit.Page)
	}
	return order
}

func TestRank(t *testing.T) {
	pages := []Text{
		0: Prepare("Notes", nil, "revenue, once"),
		1: Prepare("More notes", nil, "revenue revenue revenue and refunds"),
		2: Prepare("Ledger", []string{"About revenue"}, ""),
		3: Prepare("Revenue by region", nil, ""),
		4: Prepare("Revenue", nil, ""),
		5: Prepare("订单表", nil, "每行一个订单，ＧＭＶ的口径见下。"),
		6: Prepare("退款", nil, "存在多笔退款，关联订单表。Cafe\u0301"),
	}
	for query, want := range map[string][]int{
		"REVENUE":         {4, 3, 2, 1, 0},
		"revenue refunds": {4, 3, 1, 2, 0},
		"订单表":             {5, 6},
		"款":               {6},
		"gmv":             {5},
		"gmv口径":           {5},
		"订单表的口径？":         {5, 6},
		"café":            {6},
		"不存在的词":           nil,
		"absent":          nil,
	} {
		if got := ranked(pages, query); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
}

func TestSieveLosesNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := []rune("abcdefghé订单表")
	for range 500 {
		body := make([]rune, 1+random.IntN(200))
		for i := range body {
			body[i] = letters[random.IntN(len(letters))]
		}
		start := random.IntN(len(body))
		word := string(body[start : start+1+random.IntN(min(8, len(body)-start))])
		if len(ranked([]Text{Prepare("", nil, string(body))}, word)) != 1 {
			t.Fatalf("%q was not found in %q", word, string(body))
		}
	}
}

func TestSnippetShowsTheMatchAsWritten(t *testing.T) {
	body := strings.Repeat("İ订 ", 200) + "the\r\nNeedle here" + strings.Repeat(" 单", 200)
	got := Snippet(body, "", []string{"needle"})
	if !strings.Contains(got, "the Needle here") || !strings.HasPrefix(got, "…") || len([]rune(got)) > snippetLength+2 {
		t.Errorf("got %q", got)
	}
}
