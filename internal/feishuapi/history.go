package feishuapi

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
)

// Revision is one item of a file's history.
type Revision struct {
	Version text   `json:"version"`
	Tag     Number `json:"tag"`
	Name    string `json:"name"`
	// Millis is the time of the edit in Unix milliseconds.
	Millis  Number `json:"edit_time"`
	Size    Number `json:"size"`
	Deleted bool   `json:"is_deleted"`
	Type    Number `json:"type"`
}

// ID is what Download takes as a version.
func (r Revision) ID() string { return string(r.Version) }

// Second is the time of the edit as a listing would show it.
func (r Revision) Second() int64 { return int64(r.Millis) / 1000 }

// IsRename reports whether the item changed only the name.
func (r Revision) IsRename() bool { return r.Type == 2 }

// IsContent reports whether the item may have changed the bytes: all do but a
// rename and the removal of a version.
func (r Revision) IsContent() bool { return !r.IsRename() && r.Type != 3 }

type historyReply struct {
	Items   []Revision `json:"items"`
	HasMore bool       `json:"has_more"`
}

func (r *historyReply) complete() bool {
	return (!r.HasMore || len(r.Items) > 0) && !slices.ContainsFunc(r.Items, func(r Revision) bool { return r.Version == "" || r.Millis == 0 })
}

func chronological(a, b Revision) int {
	return cmp.Or(cmp.Compare(a.Millis, b.Millis), cmp.Compare(a.Tag, b.Tag))
}

// History returns a file's revisions, oldest first. It may leave out those
// older than one for which oldEnough is true.
func (c *Client) History(ctx context.Context, file string, oldEnough func(Revision) bool) ([]Revision, error) {
	var all []Revision
	query := larkcore.QueryParams{"only_tag": {"true"}, "page_size": {strconv.Itoa(PageSize)}}
	op := operation{what: "read a file's history", scope: downloadScope, send: untyped(larkcore.ApiReq{
		HttpMethod: http.MethodGet, ApiPath: "/open-apis/drive/v1/files/:token/history",
		PathParams: larkcore.PathParams{"token": file}, QueryParams: query,
	})}
	for range maxPages {
		page, err := call[historyReply](ctx, c, op)
		if err != nil {
			return nil, err
		}
		items := page.Items
		all = append(all, items...)
		// The order of the pages is not documented, so it is read off each one.
		if !page.HasMore || chronological(items[0], items[len(items)-1]) > 0 && slices.ContainsFunc(items, oldEnough) {
			slices.SortStableFunc(all, chronological)
			return slices.Compact(all), nil
		}
		cursor := strconv.FormatInt(int64(items[len(items)-1].Millis), 10)
		if cursor == query.Get("last_edit_time") {
			break
		}
		query.Set("last_edit_time", cursor)
	}
	return nil, c.endless(op)
}
