package statuspage

import (
	"net/url"

	"github.com/wikisync/wikisync/syncer"
)

// review is what waits on one remote's review branch.
type review struct {
	Remote string `json:"remote"`
	Branch string `json:"branch"`
	Link   string `json:"link,omitempty"`
	listed
}

// reviewsOf leaves out a link that is not to a web page, since it is the server's word.
func reviewsOf(reviews []syncer.Review) []review {
	shown := []review{}
	for _, r := range reviews {
		if link, err := url.Parse(r.Link); err != nil || link.Scheme != "https" && link.Scheme != "http" {
			r.Link = ""
		}
		shown = append(shown, review{r.Remote, r.Branch, r.Link, listOf(r.Paths)})
	}
	return shown
}

// isRejectedProposal tells a review's refusal from a server's, which has the same kind. Only the first can be offered again.
func isRejectedProposal(item syncer.Attention) bool {
	return item.Kind == syncer.KindRejected && item.Review
}
