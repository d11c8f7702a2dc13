package statuspage

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/syncer"
)

// fileRoutes are about held files, history and plans. None applies a plan.
var fileRoutes = routes{
	"GET /page/attention":      serveAttention,
	"GET /page/loss":           serveLoss,
	"POST /page/restore":       settling(restore),
	"POST /page/keep-local":    settling(letStand(syncer.SideLocal)),
	"POST /page/keep-remote":   settling(letStand(syncer.SideRemote)),
	"POST /page/confirm-moves": settling(confirmMoves),
	"POST /page/move-back":     settling(moveBack),

	"GET /page/history":          serveHistory,
	"GET /page/versions":         serveVersions,
	"GET /page/words":            serveWords,
	"POST /page/restore-version": serveRestoreVersion,

	"POST /page/deletion-plan": serveDeletionPlan,
	"POST /page/rollback-plan": serveRollbackPlan,
	"GET /page/plan":           servePlanState,
	"GET /page/plan-words":     servePlanWords,
	"GET /page/plan-file":      servePlanFile,
}

// replyIfNew replies with a stamp of facts, and with what load finds unless the page has that stamp already.
// So a page that polls does not take the bundle's lock, for which a run would leave its remote.
func replyIfNew[T any](w http.ResponseWriter, r *http.Request, facts []any, load func() (T, error)) error {
	answer := struct {
		Stamp string `json:"stamp"`
		Data  *T     `json:"data,omitempty"`
	}{Stamp: stampOf(facts...)}
	if answer.Stamp != r.URL.Query().Get("have") {
		data, err := load()
		if err != nil {
			return err
		}
		answer.Data = &data
	}
	return reply(w, answer)
}

func stampOf(facts ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(facts) // they are plain data
	return hex.EncodeToString(hash.Sum(nil))
}

// written differs once a file of the bundle has been written.
func written(b Bundle, path string) [2]int64 {
	info, err := os.Lstat(filepath.Join(b.runStatus().Path, filepath.FromSlash(path)))
	if err != nil {
		return [2]int64{}
	}
	return [2]int64{info.ModTime().UnixNano(), info.Size()}
}

// ledgerWritten differs once any run or command, in any process, has changed or learnt something.
func ledgerWritten(b Bundle) [2]int64 { return written(b, bundlepath.LedgerFile) }

// consult is promptly with the engine at hand.
func consult(r *http.Request, b Bundle, command string, work func(context.Context, *syncer.Bundle) error) error {
	return promptly(r, command, func(ctx context.Context) error {
		return b.Use(func(engine *syncer.Bundle) error { return work(ctx, engine) })
	})
}
