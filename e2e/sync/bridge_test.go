package sync_test

import (
	"net/http"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/drivetest"
)

// bridged is a hub with both remotes, and a replica of each.
type bridged struct {
	git                 *gitRemote
	drive               driveRemote
	hub, onGit, onDrive replica
}

func newBridge(t *testing.T) bridged {
	t.Parallel()
	g, d := newGit(t), newDrive(t)
	onGit, hub := pair(t, g)
	hub = hub.with(d.env()...)
	hub.ok("remote", "add", "drive", d.url())
	hub.sync()
	return bridged{g, d, hub, onGit, join(t, d)}
}

// cross needs only one run of the hub for everything to agree.
func (b bridged) cross(t *testing.T) files {
	t.Helper()
	for _, each := range []replica{b.onGit, b.onDrive, b.hub, b.onGit, b.onDrive} {
		each.sync()
	}
	agreed := agree(t, b.git, b.onGit)
	sameFiles(t, "Drive against Git", agree(t, b.drive, b.hub, b.onDrive), agreed)
	return agreed
}

func TestEditsAndMergesCrossTheBridge(t *testing.T) {
	b := newBridge(t)
	for name, each := range map[string]replica{"First": b.onGit, "Second": b.onDrive, "Third": b.hub} {
		each.edit("faq.md", name+".", name+" edited.")
		each.logs(name)
		each.write("tables/"+name+".md", page(name))
	}
	agreed := b.cross(t)
	once(t, agreed["faq.md"], "First edited.", "Second edited.", "Third edited.")
	once(t, agreed["log.md"], "* First", "* Second", "* Third")
	once(t, agreed["tables/index.md"], "(First.md)", "(Second.md)", "(Third.md)")
}

func TestPlansCrossTheBridge(t *testing.T) {
	b := newBridge(t)
	fromGit, fromDrive := b.onGit.deletes("faq.md"), b.onDrive.deletes("tables/orders.md")
	lacks(t, b.cross(t), "faq.md", "tables/orders.md")

	b.onDrive.report("undo", fromGit.ID).is("synced")
	b.onGit.report("undo", fromDrive.ID).is("synced")
	b.hub.sync()
	b.hub.deletes("tables/users.md")
	agreed := b.cross(t)
	lacks(t, agreed, "tables/users.md")
	for _, path := range []string{"faq.md", "tables/orders.md", "index.md"} {
		equal(t, path, agreed[path], handbook()[path])
	}
}

func TestConflictBetweenTheRemotes(t *testing.T) {
	b := newBridge(t)
	b.git.put(files{"faq.md": edited(t, page("FAQ"), "First.", "From Git.")})
	b.drive.Put("faq.md", edited(t, page("FAQ"), "First.", "From Drive."))
	against := b.hub.try().holds("conflict", "faq.md").Attention[0].Remote
	once(t, b.git.files()["faq.md"]+b.drive.files()["faq.md"], "From Git.", "From Drive.")
	b.hub.ok("resolve", "faq.md", "--take", "remote", "--from", against)
	once(t, b.cross(t)["faq.md"], map[string]string{"origin": "From Git.", "drive": "From Drive."}[against])
}

func TestOneRemoteDownDoesNotStopTheOther(t *testing.T) {
	b := newBridge(t)
	bringBack := takeDown(b.git)
	b.hub.write("one.txt", "One.\n")
	b.drive.Put("from-drive.txt", "Drive.\n")
	mentions(t, b.hub.try().is("failed").did("push one.txt", "pull from-drive.txt").Error.Message, "origin")
	bringBack()

	bringBack = b.drive.Before(func(drivetest.Call) *drivetest.Fault { return &drivetest.Fault{Status: http.StatusBadGateway} })
	b.git.put(files{"from-git.txt": "Git.\n"})
	b.onGit.sync()
	b.onGit.deletes("faq.md")
	mentions(t, b.hub.try().is("failed").Error.Message, "drive")
	equal(t, "what Git got", b.git.files()["one.txt"]+b.git.files()["from-drive.txt"], "One.\nDrive.\n")
	lacks(t, b.hub.files(), "faq.md")
	bringBack()

	agreed := b.cross(t)
	equal(t, "what Drive got", agreed["from-git.txt"], "Git.\n")
	lacks(t, agreed, "faq.md")
}

func TestLossOnOneRemoteDoesNotCross(t *testing.T) {
	b := newBridge(t)
	b.drive.remove("faq.md")
	equal(t, "the remote", b.hub.try().holds("missing-remote", "faq.md").did().Attention[0].Remote, "drive")
	b.hub.ok("restore", "--held")
	b.hub.sync().did("push faq.md")
	sameFiles(t, "restored", b.cross(t), handbook())
}

func TestCloneBecomesABridge(t *testing.T) {
	inClone(t, func(g *gitRemote, a replica) {
		d := newDrive(t)
		d.Put("in.txt", "In.\n")
		a = a.with(d.env()...)
		a.ok("remote", "add", "drive", d.url())
		a.sync()
		sameFiles(t, "Git against Drive", g.files(), agree(t, d, a))
		a.isLevelWith(g)
	})
}
