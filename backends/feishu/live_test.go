package feishu_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuauth"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/testkit/backendtest"
)

// liveFolder names the variable that holds the URL of a scratch folder.
const liveFolder = "WIKISYNC_LIVE_FOLDER"

// tenant works inside one new folder of the scratch folder.
type tenant struct {
	*feishuapi.Client
	t    *testing.T
	root string
}

func TestLive(t *testing.T) {
	if os.Getenv(liveFolder) == "" {
		t.Skip("set " + liveFolder + ", FEISHU_APP_ID and FEISHU_APP_SECRET to run against a real tenant")
	}
	url := must(feishu.CleanURL(os.Getenv(liveFolder)))(t)
	brand, scratch, _ := strings.Cut(url, ":")
	api := must(feishuapi.New(must(feishuauth.NewApp(brand, "", "", ""))(t), "auto", 1, slog.New(slog.DiscardHandler)))(t)
	root := must(api.CreateFolder(t.Context(), scratch, "wikisync-live-"+time.Now().Format("20060102-150405")))(t)
	t.Cleanup(func() {
		if err := api.Trash(context.Background(), folderEntry(root)); err != nil {
			t.Errorf("cannot remove the test's folder: %v", err)
		}
		api.Close()
	})
	t.Run("Questions", func(t *testing.T) {
		live := tenant{api, t, root}
		live.askAboutOverwrites()
		live.askAboutRemovals()
		live.askAboutNames()
	})
	t.Run("Contract", func(t *testing.T) {
		oneAtATime := make(chan struct{}, 1) // for api
		backendtest.Run(t, func(t *testing.T) backendtest.Remote {
			oneAtATime <- struct{}{}
			defer func() { <-oneAtATime }()
			folder := must(api.CreateFolder(t.Context(), root, strings.ReplaceAll(t.Name(), "/", " ")))(t)
			return func() (backends.Backend, backends.Deleter) {
				r := open(t, feishu.Config{URL: brand + ":" + folder, StateDir: t.TempDir()})
				return r.Backend, r.deleter
			}
		})
	})
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func folderEntry(token string) feishuapi.Entry {
	return feishuapi.Entry{Token: token, Type: feishuapi.TypeFolder}
}

// rely prints an answer that the backend depends on, and fails if it is no.
func (l tenant) rely(question string, yes bool) {
	l.t.Helper()
	if l.tell(question, yes); !yes {
		l.t.Errorf("the backend assumes otherwise: %s", question)
	}
}

// tell prints an answer that the backend copes with either way.
func (tenant) tell(question string, answer any) { fmt.Printf("%-68s %v\n", question, answer) }

func (l tenant) folder(name string) string {
	return must(l.CreateFolder(l.t.Context(), l.root, name))(l.t)
}

func (l tenant) upload(folder, name, replace, content string) (token, version string, err error) {
	return l.Upload(l.t.Context(), feishuapi.Upload{Folder: folder, Name: name, Replace: replace, Content: stream.Bytes([]byte(content))})
}

func (l tenant) store(folder, name, replace, content string) (token, version string) {
	token, version, err := l.upload(folder, name, replace, content)
	return must(token, err)(l.t), version
}

func (l tenant) entry(folder, token string) (found feishuapi.Entry) {
	for _, entry := range must(l.List(l.t.Context(), folder))(l.t) {
		if entry.Token == token {
			found = entry
		}
	}
	return found
}

func (l tenant) meta(entry feishuapi.Entry) feishuapi.Meta {
	return must(l.Describe(l.t.Context(), []feishuapi.Entry{entry}))(l.t)[entry.Token]
}

func (l tenant) askAboutOverwrites() {
	ctx, folder, before := l.t.Context(), l.folder("overwrites"), l.Clock.Now()
	token, first := l.store(folder, "p.json", "", `{"code":1}`)
	after, created := l.Clock.Now(), l.entry(folder, token)
	l.rely("Does a listing show a new file at once?", created.Token != "")
	l.rely("Is a file's time on the clock of the Date header?", before <= int64(created.Modified) && int64(created.Modified) <= after)
	l.tell("Does a create return a version?", first != "")
	meta := l.meta(created)
	l.tell("Is a new file's last editor its owner?", meta.Owner != "" && meta.Owner == meta.Editor)
	data, err := l.Download(ctx, token, "", noLimit)
	l.rely("Does a download have a Content-Disposition and a known length?", err == nil && string(data) == `{"code":1}`)

	must(0, l.Clock.WaitOut(ctx, after))(l.t)
	same, second := l.store(folder, "p.json", token, "two")
	l.rely("Does an overwrite keep the token and return a version?", same == token && second != "")
	edited := l.entry(folder, token)
	l.rely("Does a listing show an overwrite at once?", edited.Modified > created.Modified)
	l.rely("Do metadata and listing give the same time?", l.meta(edited).Modified == edited.Modified)
	data, err = l.Download(ctx, token, "", noLimit)
	l.rely("Does a download show an overwrite at once?", err == nil && string(data) == "two")

	l.store(folder, "p.json", token, "two")
	l.rely("Can a file be renamed?", l.Rename(ctx, edited, "q.json") == nil && l.entry(folder, token).Name == "q.json")
	revisions, err := l.History(ctx, token, func(feishuapi.Revision) bool { return false })
	if l.tell("Is there a history?", cmp.Or[any](err, len(revisions) > 0)); len(revisions) == 0 {
		return
	}
	own := slices.IndexFunc(revisions, func(r feishuapi.Revision) bool { return r.ID() == second })
	l.rely("Does it hold each upload at once, under the version returned?", own == 1)
	l.rely("Are its times and sizes those of the files?", own >= 0 && revisions[own].Second() == int64(edited.Modified) && revisions[own].Size.Bytes == 3)
	data, err = l.Download(ctx, token, revisions[0].ID(), noLimit)
	l.rely("Can an earlier version be downloaded?", err == nil && string(data) == `{"code":1}`)
	last := revisions[len(revisions)-1]
	l.tell("Does an identical upload add a version?", len(revisions) > 2 && revisions[2].IsContent())
	l.tell("Does a rename show in it, under the new name?", last.IsRename() && last.Name == "q.json")
}

func (l tenant) askAboutRemovals() {
	ctx, folder := l.t.Context(), l.folder("removals")
	token, _ := l.store(folder, "p.md", "", "one")
	l.store(folder, "stays.md", "", "one")
	l.rely("Does metadata describe a folder?", l.meta(folderEntry(folder)).State == feishuapi.None)
	must(0, l.Trash(ctx, l.entry(folder, token)))(l.t)
	l.tell("Does a listing drop a trashed file at once?", l.entry(folder, token).Token == "")
	_, _, err := l.upload(folder, "p.md", token, "two")
	l.tell("Does an overwrite bring a trashed file back?", cmp.Or[any](err, l.entry(folder, token).Token != ""))
	must(0, l.Trash(ctx, folderEntry(folder)))(l.t)
	entries, err := l.List(ctx, folder)
	l.tell("What does a trashed folder list?", cmp.Or[any](err, fmt.Sprint(len(entries), " entries")))
	l.rely("Does listing or metadata tell that a folder is trashed?", err != nil || l.meta(folderEntry(folder)).State != feishuapi.None)
}

func (l tenant) askAboutNames() {
	ctx, folder := l.t.Context(), l.folder("names")
	var made []string
	for range 3 {
		token, _ := l.store(folder, "twin.md", "", "twin")
		made = append(made, token)
	}
	l.rely("Are twins listed in the order of their making?", slices.EqualFunc(must(l.List(ctx, folder))(l.t), made,
		func(e feishuapi.Entry, token string) bool { return e.Token == token }))
	for _, name := range []string{"cafe\u0301.md", " spaced .md", `a:b*?"<>|\.md`, strings.Repeat("文", 250)} {
		token, _, err := l.upload(folder, name, "", "text")
		l.tell(fmt.Sprintf("Is the name %.14q kept as it is?", name), cmp.Or[any](err, l.entry(folder, token).Name == name))
	}
	_, _, err := l.upload(folder, "empty.md", "", "")
	l.tell("Is an empty file stored?", cmp.Or[any](err, true))
	_, err = l.Home(ctx)
	l.tell("Is the top folder's token given, for --create-remote?", cmp.Or[any](err, true))
}
